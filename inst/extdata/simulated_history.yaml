description: An invented history, from which simulated_history.fs was simulated.
time_units: years
generation_time: 5
demes:
  - name: ancestral
    epochs:
      - {start_size: 10000, end_time: 30000}
  - name: mainland
    ancestors: [ancestral]
    epochs:
      - {start_size: 20000}
  - name: island
    ancestors: [ancestral]
    epochs:
      - {start_size: 2000, end_size: 12000}
migrations:
  - {source: mainland, dest: island, rate: 1e-4}

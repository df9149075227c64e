time_units: years
generation_time: 25
metadata: {rate: 2e-8, note: "1e3"}
defaults:
  epoch: {start_size: &size 1000}
demes:
  - name: A
    epochs: [{end_time: 9000}, {end_size: 5000, size_function: linear}]
  - {name: B, ancestors: [A], start_time: 5000, epochs: [{start_size: *size}]}
  - {name: C, ancestors: [A, B], proportions: [0.25, 0.75], start_time: 800}
migrations:
  - {demes: [A, B], rate: 1e-4, end_time: 100}
  - {source: A, dest: C, rate: 0.001}
pulses:
  - {sources: [B], dest: A, time: 2000, proportions: [0.1]}

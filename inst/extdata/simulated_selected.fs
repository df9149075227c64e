# Simulated unlinked sites under the history of simulated_one_population.fs, with 2.3 times its
# theta, h = 0.5, and -gamma from a gamma distribution of shape 0.2 and scale 500.
21 unfolded "north"
0 20666 6199 3201 2218 1632 1239 1067 971 816 709 644 573 524 484 468 411 382 313 341 0
1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1

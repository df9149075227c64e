# Simulated with msprime: two_epoch with nu = 3 and T = 0.2.
# The ancestral size is 10000 and the mutation rate 1.25e-08.
# sequence_length: 20000000
21 unfolded "north"
0 18168 6623 3829 2549 2085 1697 1456 1225 1047 1029 856 834 771 685 666 589 617 614 544 0
1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1

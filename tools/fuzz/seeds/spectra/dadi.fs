# sequence_length: 1e4
3 2 unfolded "a" "b"
0 5 7.5 1 2 0
1 0 0 0 0 1

ms 4 3 -t 1.5 -I 2 2 2 0.5 -ej 1 2 1
11 22 33

//
segsites: 3
positions: 0.1250 0.5000 0.7500
100
110
001
000

//
segsites: 0

//
segsites: 1
positions: 0.3000
0
1
1
1

//Simulated example: a mainland (0), an island (1), and an islet (2) founded from it
3 samples to simulate
//Population effective sizes (number of genes)
NMAIN$
NISLAND$
NISLET$
//Sample sizes
8
8
8
//Growth rates
0
0
GROWTH$
//Number of migration matrices
2
//Migration matrix 0
0 MIG$ 0
MIG$ 0 0
0 0 0
//Migration matrix 1
0 0 0
0 0 0
0 0 0
//Historical events: time, source, sink, migrants, new size, new growth rate, migration matrix
2 historical events
TISLET$ 2 1 1 1 0 keep
TISLAND$ 1 0 1 NANC$ 0 1 absoluteResize
//Number of independent loci
1 0
//Number of linkage blocks
1
//Data type, number of loci, recombination rate, mutation rate
FREQ 1 0 1.25e-8 OUTEXP

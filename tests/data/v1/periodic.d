c Three cores in a pipeline. Each takes a sample in, works on it and passes it on.
c Events 1 to 3 are core A's (take, work, pass), 4 to 6 core B's, and 7 to 9 core C's.
c No core needs more than 440 ns a sample, yet the period is 505 ns: A also feeds C directly,
c and that buffer holds only two samples. Give the last edge a distance of 3 and see.
p credit-loop 9 15
c Each core runs its events in order, then begins its next round.
a 1 2 20 0
a 2 3 300 0
a 3 1 20 1
a 4 5 20 0
a 5 6 400 0
a 6 4 20 1
a 7 8 20 0
a 8 9 350 0
a 9 7 20 1
c Data moves forwards: A to B, B to C, and A straight to C.
a 3 4 100 0
a 6 7 100 0
a 3 7 160 0
c Credits move backwards. The distance is the number of samples that a buffer holds.
a 5 3 10 1
a 8 6 10 1
a 9 3 20 2

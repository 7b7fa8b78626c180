\* plan *\
Maximize
OBJ: 5 a + 4 b + 3 n - 2 y
Subject To
least: a + b + n >= 1
most: a + b + n <= 4
room: 2 a + 3 b + n - y <= 4
Bounds
 0 <= n
 y <= 1.5
Generals
n
Binaries
a
b
End

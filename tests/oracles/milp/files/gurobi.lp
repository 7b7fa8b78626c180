\ Model plan
\ LP format - for model browsing. Use MPS format to capture full model detail.
Maximize
  5 a + 4 b + 3 n - 2 y + 7 Constant
Subject To
 room: 2 a + 3 b + n - y <= 4
 most: a + b + n <= 4
 least: a + b + n >= 1
Bounds
\ Note: variable lower bounds are 0 unless specified otherwise
 y <= 1.5
 Constant = 1
Binaries
 a b
Generals
 n
End

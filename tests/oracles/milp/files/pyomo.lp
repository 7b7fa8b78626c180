\* Source Pyomo model name=plan *\

max 
o:
+7 ONE_VAR_CONSTANT
+5 a
+4 b
+3 n
-2 y

s.t.

c_u_room_:
+2 a
+3 b
+1 n
-1 y
<= 4

r_l_size_:
+1 a
+1 b
+1 n
>= 1

r_u_size_:
+1 a
+1 b
+1 n
<= 4

bounds
   1 <= ONE_VAR_CONSTANT <= 1
   0 <= a <= 1
   0 <= b <= 1
   0 <= n <= +inf
   0 <= y <= 1.5
general
  n
binary
  a
  b
end

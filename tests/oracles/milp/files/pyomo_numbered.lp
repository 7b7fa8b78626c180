\* Source Pyomo model name=plan *\

max 
x1:
+7 x2
+5 x3
+4 x4
+3 x5
-2 x6

s.t.

c_u_x7_:
+2 x3
+3 x4
+1 x5
-1 x6
<= 4

r_l_x8_:
+1 x3
+1 x4
+1 x5
>= 1

r_u_x8_:
+1 x3
+1 x4
+1 x5
<= 4

bounds
   1 <= x2 <= 1
   0 <= x3 <= 1
   0 <= x4 <= 1
   0 <= x5 <= +inf
   0 <= x6 <= 1.5
general
  x5
binary
  x3
  x4
end

* Source:     Pyomo MPS Writer
* Format:     Free MPS
*
NAME plan
OBJSENSE
 MAX
ROWS
 N  o
 L  c_u_room_
 G  r_l_size_
 L  r_u_size_
 E  c_e_ONE_VAR_CONSTANT
COLUMNS
     a o 5
     a c_u_room_ 2
     a r_l_size_ 1
     a r_u_size_ 1
     b o 4
     b c_u_room_ 3
     b r_l_size_ 1
     b r_u_size_ 1
     n o 3
     n c_u_room_ 1
     n r_l_size_ 1
     n r_u_size_ 1
     y o -2
     y c_u_room_ -1
     ONE_VAR_CONSTANT o 7
     ONE_VAR_CONSTANT c_e_ONE_VAR_CONSTANT 1
RHS
     RHS c_u_room_ 4
     RHS r_l_size_ 1
     RHS r_u_size_ 4
     RHS c_e_ONE_VAR_CONSTANT 1
BOUNDS
 BV BOUND a
 BV BOUND b
 LI BOUND n 0
 UI BOUND n 10E20
 LO BOUND y 0
 UP BOUND y 1.5
ENDATA

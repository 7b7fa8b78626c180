NAME plan
OBJSENSE MAX
ROWS
 N  OBJ
 L  room    
 L  most    
 G  least   
COLUMNS
    MARKER    'MARKER'                 'INTORG'
    a         OBJ       5
    a         room      2
    a         most      1
    a         least     1
    b         OBJ       4
    b         room      3
    b         most      1
    b         least     1
    n         OBJ       3
    n         room      1
    n         most      1
    n         least     1
    MARKER    'MARKER'                 'INTEND'
    y         OBJ       -2
    y         room      -1
RHS
    RHS1      OBJ       -7
    RHS1      room      4
    RHS1      most      4
    RHS1      least     1
BOUNDS
* Note: variable lower bounds are 0 unless specified otherwise
 BV BND1      a       
 BV BND1      b       
 LI BND1      n         0
 UP BND1      y         1.5
ENDATA

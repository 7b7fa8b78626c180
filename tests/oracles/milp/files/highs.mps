NAME        
OBJSENSE
  MAX
ROWS
 N  Obj     
 L  room    
 L  size    
COLUMNS
    MARK0000  'MARKER'                 'INTORG'
    a         Obj       5
    a         room      2
    a         size      1
    b         Obj       4
    b         room      3
    b         size      1
    n         Obj       3
    n         room      1
    n         size      1
    MARK0001  'MARKER'                 'INTEND'
    y         Obj       -2
    y         room      -1
RHS
    RHS_V     Obj       -7
    RHS_V     room      4
    RHS_V     size      4
RANGES
    RANGE     size      3
BOUNDS
 BV BOUND     a       
 BV BOUND     b       
 LI BOUND     n         0
 UP BOUND     y         1.5
ENDATA

OBJSENSE
 MAX
NAME          plan
ROWS
 N  OBJ
 L  room
 L  most
 G  least
COLUMNS
    MARK      'MARKER'                 'INTORG'
    a         room       2.000000000000e+00
    a         most       1.000000000000e+00
    a         least      1.000000000000e+00
    a         OBJ        5.000000000000e+00
    MARK      'MARKER'                 'INTEND'
    MARK      'MARKER'                 'INTORG'
    b         room       3.000000000000e+00
    b         most       1.000000000000e+00
    b         least      1.000000000000e+00
    b         OBJ        4.000000000000e+00
    MARK      'MARKER'                 'INTEND'
    MARK      'MARKER'                 'INTORG'
    n         room       1.000000000000e+00
    n         most       1.000000000000e+00
    n         least      1.000000000000e+00
    n         OBJ        3.000000000000e+00
    MARK      'MARKER'                 'INTEND'
    y         room      -1.000000000000e+00
    y         OBJ       -2.000000000000e+00
RHS
    RHS       room       4.000000000000e+00
    RHS       most       4.000000000000e+00
    RHS       least      1.000000000000e+00
BOUNDS
 BV BND       a       
 BV BND       b       
 LO BND       n          0.000000000000e+00
 UP BND       y          1.500000000000e+00
ENDATA

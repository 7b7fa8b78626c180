\ File written by HiGHS .lp file handler
max
 obj: +5 a +4 b +3 n -2 y  +7
st
 room: +2 a +3 b +1 n -1 y <= +4
 sizelo: +1 a +1 b +1 n >= +1
 sizeup: +1 a +1 b +1 n <= +4
bounds
 a <= 1
 b <= 1
 y <= 1.5
bin
 a
 b
gen
 n
semi
end

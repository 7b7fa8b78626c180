#!/usr/bin/env bash
# Two weeks of daily rosters from the shell. Audits come back two days late, on a sheet that someone fills in.
set -euo pipefail
cd "$(mktemp -d)"

# Stands in for the auditor: of 20 tickets, ann and bo get 18 right on sales, cy and dee on billing, and others 12.
fill_in() {
  awk -F, -v OFS=, 'NR > 1 { $5 = ($3 $4 ~ /(ann|bo)sales|(cy|dee)billing/) ? 0.9 : 0.6; $6 = 20 } 1' "$1" > "filled $1"
}

cpmsolve init roster.db --rows ann,bo,cy,dee,eli --cols billing,sales --demand 2 --min-demand 2 \
  --audit 2 --each --max-changes 2 --baseline ann:billing,bo:billing,cy:sales,dee:sales --seed 1

for day in $(seq 1 14); do
  today=$(printf '2026-03-%02d' "$day")
  absent=$([ $((day % 10)) -eq 0 ] && echo bo || true)
  cpmsolve ask roster.db --key "$today" --unavailable "$absent" --roster roster.csv --audit-sheet "$day.csv" > /dev/null

  if [ "$day" -gt 2 ]; then
    fill_in "$((day - 2)).csv"
    cpmsolve tell roster.db "filled $((day - 2)).csv" > /dev/null
  fi
done

cpmsolve status roster.db
cpmsolve report roster.db --output "$PWD/roster.html"

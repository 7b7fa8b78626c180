#!/usr/bin/env bash
# Two working weeks of rosters from the shell. Audits come back two days late, on a sheet that someone fills in.
set -euo pipefail
cd "$(mktemp -d)"

# Stands in for the auditor: of 20 tickets, ann and bo get 18 right on sales, cy and dee on billing, and others 12.
fill_in() {
  awk -F, -v OFS=, 'NR > 1 { $5 = ($3 $4 ~ /(ann|bo)sales|(cy|dee)billing/) ? 0.9 : 0.6; $6 = 20 } 1' "$1" > "filled $1"
}

cpmsolve init roster.db --rows ann,bo,cy,dee,eli --cols billing,sales --demand 2 --min-demand 2 \
  --audit 2 --each --max-changes 2 --baseline ann:billing,bo:billing,cy:sales,dee:sales --seed 1

days=(02 03 04 05 06 09 10 11 12 13)
for number in "${!days[@]}"; do
  absent=$([ "$number" -eq 4 ] && echo bo || true)
  cpmsolve ask roster.db --key "2026-03-${days[number]}" --unavailable "$absent" \
    --roster roster.csv --audit-sheet "$number.csv" > /dev/null

  if [ "$number" -ge 2 ]; then
    fill_in "$((number - 2)).csv"
    cpmsolve tell roster.db "filled $((number - 2)).csv" > /dev/null
  fi
done

cpmsolve status roster.db
cpmsolve report roster.db --output "$PWD/roster.html"

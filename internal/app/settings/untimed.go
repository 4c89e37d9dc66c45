package settings

// ForUntimed is the job as it applies to a table with no partition time, which a glob with --since checks whole.
// It drops nothing there, since the window was also a limit on drops.
func (j Job) ForUntimed() Job {
	j.Options.Since, j.Options.DropDangling = "", false
	_, hasFile := j.given("config")
	off := map[string][]string{"since": nil, "drop-dangling": {"false"}}
	var given []Given
	for _, g := range j.Given {
		items, isOff := off[g.Name]
		switch {
		case !isOff:
			given = append(given, g)
		case g.level != fromFlag || hasFile: // else a suggested command can just leave the flag out
			given = append(given, Given{Name: g.Name, Source: g.Source, level: fromFlag, items: items})
		}
	}
	j.Given = given
	return j
}

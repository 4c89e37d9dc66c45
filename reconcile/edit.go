package reconcile

// Edit changes a partition, if it is still registered where From says.
type Edit struct {
	// A zero From registers To, with its Descriptor if it has one, once its directory is there and ready.
	From Change `json:"from"`
	// A zero To unregisters the partition. With the same name, it points the partition at To.Location.
	// That must then hold at least To.Bytes.
	// With another name, that one is registered with all that From has, and only then is From unregistered.
	To Change `json:"to,omitzero"`
	// Keep leaves From registered beside another name, or under its hold.
	Keep bool `json:"keep,omitempty"`
	// Merged says, in a Result, that the other name was registered already.
	Merged bool `json:"merged,omitempty"`
	// Hold places a hold in the directory of a partition that is unregistered, so that no run brings it back.
	// With Keep and a zero To it only places the hold, in any directory below the root.
	Hold bool `json:"hold,omitempty"`
}

func (e Edit) kind() stepKind {
	switch {
	case e.Hold && e.Keep && e.To.Partition == "":
		return stepHold
	case e.From.Partition == "":
		return stepAdd
	case e.To.Partition == "":
		return stepDrop
	case e.To.Partition == e.From.Partition:
		return stepRelocate
	}
	return stepRename
}

package reconcile

// mostNeighbours is how far a rule goes for neighbours that tell it anything.
const mostNeighbours = 12

func (p *planner) hasPicture() bool {
	p.wanted.picture = p.wanted.picture || p.picture == nil
	return p.picture != nil
}

func (p *planner) hasWholePicture() bool {
	has := p.pictureIsComplete()
	p.wanted.wholePicture = p.wanted.wholePicture || !has
	return has
}

// locate returns where a neighbour is registered, and asks for that if it is unknown.
func (p *planner) locate(n *neighbour) registration {
	at, located := p.registrations[n.name]
	if !located {
		p.wanted.locations = append(p.wanted.locations, n.name)
	}
	return at
}

// withData returns the first few neighbours that have data, as they were listed. It asks for those that have yet to be.
func (p *planner) withData(neighbours []*neighbour) (others []*directory, known bool) {
	asked := 0
	for _, n := range neighbours {
		if len(others)+asked == nearest {
			break
		}
		other, pending := p.listing(n)
		if pending {
			asked++
		} else if other != nil && other.listed() && other.inside.hasData && other.inside.err == nil && other.inside.unlisted == 0 {
			others = append(others, other)
		}
	}
	return others, asked == 0
}

// listing returns a neighbour's directory at its location, or nil.
func (p *planner) listing(n *neighbour) (d *directory, pending bool) {
	if p.picture.standIns {
		return n.directory, false
	}
	_, located := p.registrations[n.name]
	if audited := p.contentsOf(registered{n.name, n.directory}, p.rules); p.checksRegistered && audited != nil && audited.listed() {
		return audited, false
	}
	if d := p.picture.listed[n.name]; d != nil || p.locate(n).canonical == "" {
		return d, !located
	}
	p.wanted.neighbours = append(p.wanted.neighbours, n.name)
	return nil, true
}

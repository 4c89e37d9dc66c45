package calendar

const (
	hourSeconds = 3600
	// hoursInBlock is the number of bits in a block.
	hoursInBlock = 64
)

// filled is the hours in which periods start, each with the furthest end. All are wall times in Unix seconds.
type filled struct {
	// short has a bit for each hour with a period that ends within it, so that a million hours take under 1 MB.
	// Its keys are the first hours of blocks.
	short map[int64]uint64
	long  map[int64]int64
}

func newFilled() filled { return filled{short: map[int64]uint64{}, long: map[int64]int64{}} }

func (f filled) add(hour, end int64) {
	if end <= hour+hourSeconds {
		bit := hour / hourSeconds & (hoursInBlock - 1)
		f.short[hour-bit*hourSeconds] |= 1 << bit
	} else if known, ok := f.long[hour]; !ok || end > known {
		f.long[hour] = end
	}
}

// all yields each hour with its end, in no order. An hour may come twice.
func (f filled) all(yield func(hour, end int64) bool) {
	for first, bits := range f.short {
		for bit := range int64(hoursInBlock) {
			if hour := first + bit*hourSeconds; bits&(1<<bit) != 0 && !yield(hour, hour+hourSeconds) {
				return
			}
		}
	}
	for hour, end := range f.long {
		if !yield(hour, end) {
			return
		}
	}
}

//go:build slow

package saved

import "testing"

func TestAMillionAddsAreWithinTheLimits(t *testing.T) { readAdds(t, manyAdds(1_000_000), 1_000_000) }

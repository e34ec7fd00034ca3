// Cases for test_skips.py to run.
package samples

import "testing"

func TestLogs(t *testing.T) {
	t.Log("this is no reason")
}

func TestSkips(t *testing.T) {
	t.Parallel()
	t.Run("inner", func(t *testing.T) { t.Skip("the inner reason") })
	t.Log("nor is this")
	t.Skip("the outer reason")
}

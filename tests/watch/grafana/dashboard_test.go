// The dashboard, judged by the types that Grafana generates from its own schemas.
package grafana

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

const gridColumns = 24

// A schema refuses a field that is unknown, missing or of the wrong type.
type schema interface{ UnmarshalJSONStrict([]byte) error }

// A panel keeps raw the parts whose schemas belong to plug-ins.
type panel struct {
	Type, Title string
	GridPos     dashboard.GridPos
	Options     json.RawMessage
	FieldConfig struct{ Defaults json.RawMessage }
	Targets     []json.RawMessage
}

func shipped(t *testing.T) string {
	text, err := os.ReadFile("../../../deploy/grafana/dashboard.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func panels(t *testing.T, text string) []panel {
	var board struct{ Panels []panel }
	if err := json.Unmarshal([]byte(text), &board); err != nil {
		t.Fatal(err)
	}
	return board.Panels
}

// faults goes by the text of each error, since the SDK reports success as an empty list of errors, which is not nil.
func faults(t *testing.T, text string) (found string) {
	check := func(where string, part schema, raw []byte) {
		if err := part.UnmarshalJSONStrict(raw); err != nil && err.Error() != "" {
			found += where + ": " + err.Error() + "\n"
		}
	}
	check("the dashboard", &dashboard.Dashboard{}, []byte(text))
	for _, each := range panels(t, text) {
		var defaults struct{ Custom json.RawMessage }
		if err := json.Unmarshal(each.FieldConfig.Defaults, &defaults); err != nil {
			t.Fatal(err)
		}
		check(each.Title, &dashboard.FieldConfig{}, each.FieldConfig.Defaults)
		switch each.Type {
		case "stat":
			check(each.Title, &stat.Options{}, each.Options)
		case "timeseries":
			check(each.Title, &timeseries.Options{}, each.Options)
			check(each.Title, &timeseries.FieldConfig{}, defaults.Custom)
		default:
			t.Fatalf("%s: add the schema of the type %q to this test", each.Title, each.Type)
		}
		for _, target := range each.Targets {
			check(each.Title, &prometheus.Dataquery{}, target)
		}
	}
	return found
}

func TestItFitsTheSchemas(t *testing.T) {
	if found := faults(t, shipped(t)); found != "" {
		t.Fatal(found)
	}
}

func TestAMisspeltFieldIsFoundAtEveryLevel(t *testing.T) {
	for _, field := range []string{
		"graphTooltip", "includeAll", "gridPos", "decimals", "graphMode", "showLegend", "fillOpacity", "legendFormat",
	} {
		misspelt := strings.Replace(shipped(t), `"`+field+`"`, `"`+field+`x"`, 1)
		if !strings.Contains(faults(t, misspelt), field+"x") {
			t.Errorf("%sx was let through", field)
		}
	}
}

// Grafana moves a panel that overlaps another or leaves the grid.
func TestEachPanelHasItsOwnPlace(t *testing.T) {
	owners := map[[2]uint32]string{}
	for _, each := range panels(t, shipped(t)) {
		place := each.GridPos
		if place.X+place.W > gridColumns {
			t.Errorf("%q leaves the grid", each.Title)
		}
		for i := range place.W * place.H {
			cell := [2]uint32{place.X + i%place.W, place.Y + i/place.W}
			if other, taken := owners[cell]; taken {
				t.Fatalf("%q overlaps %q", each.Title, other)
			}
			owners[cell] = each.Title
		}
	}
}

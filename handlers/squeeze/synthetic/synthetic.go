// Package synthetic generates highly repetitive outputs with known evidence, for tests and benchmarks.
// The seven kinds, and their rough sizes, are those that dsh-tool-squeeze reports figures for.
package synthetic

import (
	"bytes"
	"fmt"
)

// A Case is one generated output.
type Case struct {
	Name, Command string
	ExitCode      int
	Output        []byte
	// Evidence must be in the compressed form, exactly.
	Evidence []string
	// QuotedBefore and QuotedAfter are the tokens that dsh-tool-squeeze reports for its own file of this kind.
	QuotedBefore, QuotedAfter int
}

// Cases returns the seven kinds.
func Cases() []Case {
	return []Case{maven(), gradle(), npm(), pytest(), jsonAPI(), htmlPage(), genericLog()}
}

type builder struct {
	bytes.Buffer
	evidence []string
}

func (b *builder) line(format string, args ...any) { fmt.Fprintf(b, format+"\n", args...) }

// key writes lines that must survive.
func (b *builder) key(lines ...string) {
	for _, line := range lines {
		b.line("%s", line)
		b.evidence = append(b.evidence, string(bytes.TrimSpace([]byte(line))))
	}
}

func maven() Case {
	var b builder
	b.line("[INFO] Scanning for projects...")
	for i := range 330 {
		b.line("[INFO] Downloaded from central: https://repo.example/maven2/org/example/lib-%d/1.%d/lib-%d-1.%d.jar (%d kB)", i, i%9, i, i%9, 20+i%70)
	}
	for i := range 130 {
		b.line("[INFO] Running com.example.shop.Service%dTest", i)
		if i == 61 {
			b.key("[ERROR] Tests run: 6, Failures: 0, Errors: 1, Skipped: 0, Time elapsed: 0.42 s <<< FAILURE! -- in com.example.shop.Service61Test",
				"java.lang.IllegalStateException: could not load the order",
				"\tat com.example.shop.OrderService.load(OrderService.java:88)")
			for frame := range 30 {
				b.line("\tat org.junit.platform.engine.Node%d.execute(Node%d.java:%d)", frame, frame, 40+frame)
			}
			b.key("Caused by: java.sql.SQLException: Connection refused: db:5432", "\tat com.example.shop.Pool.connect(Pool.java:31)")
			continue
		}
		b.line("[INFO] Tests run: 6, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 0.%02d s -- in com.example.shop.Service%dTest", 10+i%40, i)
	}
	b.key("[ERROR] Tests run: 780, Failures: 0, Errors: 1, Skipped: 0", "[INFO] BUILD FAILURE")
	return Case{"Maven failure", "mvn test", 1, b.Bytes(), b.evidence, 22998, 1736}
}

func gradle() Case {
	var b builder
	for i := range 3900 {
		b.line("> Task :module%d:compileJava UP-TO-DATE", i)
		if i == 2900 {
			b.key("> Task :app:compileJava FAILED", "/src/app/Checkout.java:42: error: cannot find symbol")
		}
	}
	b.key("FAILURE: Build failed with an exception.", "BUILD FAILED in 48s")
	return Case{"Gradle failure", "./gradlew build", 1, b.Bytes(), b.evidence, 60943, 123}
}

func npm() Case {
	var b builder
	b.line("> storefront@2.1.0 build\n> webpack --mode production\n")
	for i := range 2100 {
		b.line("  ./src/components/Widget%d.tsx %d.%d KiB [built] [code generated]", i, 1+i%7, i%10)
		if i == 700 {
			b.key("WARNING in asset size limit: main.js (612 KiB) exceeds the recommended size limit (244 KiB).")
		}
		if i == 1400 {
			b.key("ERROR in ./src/pages/Cart.tsx 12:0-41", "Module not found: Error: Can't resolve './CartTotals' in '/app/src/pages'")
		}
	}
	b.key("webpack 5.94.0 compiled with 1 error and 1 warning in 18342 ms", "npm error code 1")
	return Case{"npm build", "npm run build", 1, b.Bytes(), b.evidence, 44527, 3028}
}

func pytest() Case {
	const tests = 1950
	var b builder
	b.line("============================= test session starts ==============================\ncollected %d items\n", tests)
	for i := range tests {
		if i == 1203 {
			b.line("tests/test_tax.py::test_reduced_rate FAILED [%3d%%]", i*100/tests)
		} else {
			b.line("tests/test_module_%d.py::test_case_%d PASSED [%3d%%]", i/25, i, i*100/tests)
		}
	}
	b.line("\n=================================== FAILURES ===================================")
	b.line("______________________________ test_reduced_rate _______________________________\n\n    def test_reduced_rate():")
	b.key(">       assert tax(100, 'books') == 7", "E       AssertionError: assert 19 == 7", "tests/test_tax.py:14: AssertionError")
	b.line("=========================== short test summary info ============================")
	b.key("FAILED tests/test_tax.py::test_reduced_rate - AssertionError: assert 19 == 7", "======================= 1 failed, 1949 passed in 31.20s ========================")
	return Case{"pytest", "pytest -v", 1, b.Bytes(), b.evidence, 42732, 2669}
}

func jsonAPI() Case {
	const items, broken = 6000, 4211
	var b builder
	fmt.Fprintf(&b, `{"total":%d,"items":[`, items)
	for i := range items {
		if i > 0 {
			b.WriteByte(',')
		}
		if i == broken {
			b.WriteString(`{"id":4211,"name":"user-4211","status":"failed","error":"quota exceeded"}`)
		} else {
			fmt.Fprintf(&b, `{"id":%d,"name":"user-%d","status":"active","region":"eu-west","score":%d}`, i, i, 50+i%50)
		}
	}
	b.line(`],"next":"cursor-9f2"}`)
	evidence := []string{`"total":6000`, `{"id":4211,"name":"user-4211","status":"failed","error":"quota exceeded"}`, `"next":"cursor-9f2"`}
	return Case{"JSON API", "curl -s https://api.example/users", 0, b.Bytes(), evidence, 159459, 352}
}

func htmlPage() Case {
	var b builder
	b.line("<!doctype html><html><head><title>Deploying the gateway</title><style>")
	for i := range 700 {
		b.line(".c%d{margin:%dpx;color:#%06x}", i, i%16, i*9973)
	}
	b.line("</style></head><body><nav><ul>")
	for i := range 900 {
		b.line(`<li><a href="/docs/page-%d">Page %d</a></li>`, i, i)
	}
	b.line(`</ul></nav><div role="alert">Error: the status service is unavailable.</div><main><h1>Deploying the gateway</h1>`)
	b.line(`<p>Set the region before the first start; it cannot be changed later.</p><pre>gateway deploy --region eu</pre>`)
	b.line(`<table><tr><th>Port</th><th>Use</th></tr><tr><td>8443</td><td>API</td></tr></table></main><script>`)
	for i := range 1700 {
		b.line(`track("event-%d", {step: %d, ok: true});`, i, i%12)
	}
	b.line("</script></body></html>")
	evidence := []string{
		"# Deploying the gateway", "Error: the status service is unavailable.",
		"Set the region before the first start; it cannot be changed later.", "gateway deploy --region eu", "|8443|API|",
	}
	return Case{"HTML page", "curl -s https://docs.example/gateway", 0, b.Bytes(), evidence, 57321, 145}
}

func genericLog() Case {
	var b builder
	for i := range 3500 {
		b.line("2026-03-01T10:%02d:%02dZ INFO worker processed batch %d", i/60%60, i%60, i)
		if i == 2222 {
			b.line("2026-03-01T10:37:02Z ERROR database connection lost: timeout after 30s")
		}
	}
	return Case{"generic log", "./worker", 0, b.Bytes(), []string{"ERROR database connection lost: timeout after 30s"}, 85027, 106}
}

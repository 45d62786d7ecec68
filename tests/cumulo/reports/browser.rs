//! Both reports in headless Chromium.

use std::process::Command;

use serde_json::Value;

use super::*;
use crate::support::assert_says;

/// What the browser made of a page.
struct Visit {
    document: String,
    console: Vec<String>,
    /// The addresses that the page asked for.
    requests: Vec<String>,
}

#[cfg(unix)]
fn is_root(sandbox: &Sandbox) -> bool {
    std::os::unix::fs::MetadataExt::uid(&sandbox.path("").metadata().expect("the sandbox exists")) == 0
}

#[cfg(not(unix))]
fn is_root(_: &Sandbox) -> bool {
    false
}

fn visit(sandbox: &Sandbox, page: &str) -> Visit {
    let output = Command::new("chromium")
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update"])
        .args(["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"])
        .args(["--enable-logging=stderr", "--dump-dom", "--window-size=1280,800"])
        .arg(format!("--user-data-dir={}", sandbox.path(&format!("{page}.profile")).display()))
        .arg(format!("--log-net-log={}", sandbox.path("net.json").display()))
        .args(is_root(sandbox).then_some("--no-sandbox"))
        .arg(sandbox.path(page))
        .output()
        .expect("chromium starts");
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{log}");
    // The log has an event on each line. The browser's own requests have no page as their initiator.
    let net_log = sandbox.read("net.json");
    let events = net_log
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line.trim_end_matches([',', ']'])).ok());
    let from_page = events
        .filter(|event| event["params"]["initiator"] == "null" || event["params"]["initiator"] == "file://");
    Visit {
        document: String::from_utf8(output.stdout).expect("UTF-8 output"),
        console: log.lines().filter(|line| line.contains(":CONSOLE")).map(str::to_owned).collect(),
        requests: from_page.map(|event| event["params"]["url"].to_string()).collect(),
    }
}

#[test]
#[ignore = "it needs chromium"]
fn both_reports_load_without_an_error_or_a_request() {
    let sandbox = Sandbox::new();
    // This page shows that the test can see both kinds of fault. No name resolves in this browser.
    sandbox.write("faulty.html", "<img src='http://reports.invalid/x.png'><svg><rect width='-1'/></svg>");
    let faulty = visit(&sandbox, "faulty.html");
    assert!(!faulty.console.is_empty() && faulty.requests.iter().any(|url| url.contains("reports.invalid")));

    sweep(&sandbox);
    sandbox.run(&scenario(), &["--out", "run"]).expect(0);
    for page in ["sweep/report.html", "run/report.html"] {
        let Visit { document, console, requests } = visit(&sandbox, page);
        assert_eq!((console, requests), (vec![], vec![]), "{page}");
        assert!(document.matches("<svg").count() >= 4 && document.contains("<h1>=&lt;img"), "{page}");
    }
}

/// Zooms in twice about the middle, pans, and points at a bar. Each step leaves what it finds on the body.
const DRIVER: &str = r#"<script>
const bar = document.querySelector("rect[data-from='25'][data-to='29']");
const note = (key, value) => document.body.setAttribute("data-" + key, value);
const ticks = () => Array.from(document.querySelectorAll(".axis text"), (tick) => tick.textContent).join(" ");
const press = (label) => document.querySelector(`[aria-label='${label}']`).click();
const width = () => +bar.getAttribute("width") + 0.7;
const before = width();
press("Zoom in");
press("Zoom in");
for (let step = 0; step < 9; step++) press("Later");
note("stretch", (width() / before).toFixed(2));
note("ticks", ticks());
document.querySelector("rect[data-from='2'][data-to='8']").dispatchEvent(new PointerEvent("pointermove", { bubbles: true }));
press("Show the whole run");
note("restored", width() === before);
note("overflows", document.documentElement.scrollWidth > innerWidth);
</script></body>"#;

#[test]
#[ignore = "it needs chromium"]
fn the_gantt_chart_zooms_and_tells_of_a_bar_as_text() {
    let sandbox = Sandbox::new();
    sandbox.run(&scenario(), &["--out", "run"]).expect(0);
    assert_says(&visit(&sandbox, "run/report.html").document, "class=\"wide zooms live\"");
    // The page's own policy forbids any other script.
    let page = sandbox.read("run/report.html").replace("Content-Security-Policy", "None");
    sandbox.write("driven.html", page.replace("</body>", DRIVER));
    let Visit { document, console, .. } = visit(&sandbox, "driven.html");
    assert_eq!(console, [""; 0]);
    let found = r#"data-stretch="4.00" data-ticks="22 23 24 25 26 27 28 29 time (s)" data-restored="true" data-overflows="false""#;
    assert_says(&document, found);
    assert_says(&document, "=&lt;img src=x.png&gt;&amp;_$: at 2 s for 6 s, on 1 of the 1 slot of w-0</div>");
}

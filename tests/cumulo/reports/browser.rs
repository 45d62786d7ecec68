//! Both reports in headless Chromium.

use std::process::Command;

use serde_json::Value;

use super::*;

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
        .args(["--enable-logging=stderr", "--dump-dom"])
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

//! `health` against loopback services, with short durations.

use std::time::Duration;

use serde_json::{Value, json};

use crate::{
    standins::{
        arm,
        entra::{self, Entra},
        faults::{Fault, When},
        github::GitHub,
        message::Reply,
        server::Server,
    },
    support::{outcome::Outcome, repo::Repo, run::Run},
};

const KEY: &str = "Zq81xkTw+Lm4/pV7r&Hd29s==";

fn service(status: u16, body: &str) -> Server {
    let reply = Reply::text(status, body);
    Server::start(move |_| reply.clone())
}

fn check(server: &Server) -> Value {
    json!({ "name": "api", "request": { "uri": format!("{}/health?deep=1", server.url()) } })
}

fn signed(server: &Server, authentication: Value) -> Value {
    let mut check = check(server);
    check["request"]["authentication"] = authentication;
    check
}

fn with_key(server: &Server, place: &str) -> Value {
    signed(server, json!({ "type": "ApiKey", "in": place, "name": "x-door", "value": "${DOOR}" }))
}

fn expecting(server: &Server, response: Value) -> Value {
    let mut check = check(server);
    check["response"] = response;
    check
}

fn step(elastic: &str, healthy: &str, check: Value) -> Value {
    json!({ "name": "shop", "stepType": "HealthCheck", "attributes": {
        "maxElasticDuration": elastic, "healthyStateDuration": healthy, "healthChecks": [check] } })
}

fn once(check: Value) -> Value {
    step("PT0S", "PT0S", check)
}

fn after_an_hour(step: Value) -> Value {
    json!([{ "name": "bake", "stepType": "Wait", "attributes": { "duration": "PT1H" } }, step])
}

fn health(steps: &Value, adjust: impl FnOnce(Run) -> Run) -> Outcome {
    let folder = Repo::without_git();
    folder.write_json("steps.json", steps);
    adjust(folder.run(&["health", "steps.json", "--interval", "50ms"]).env("DOOR", KEY)).output()
}

fn plain(steps: &Value) -> Outcome {
    health(steps, |run| run)
}

#[test]
fn a_service_that_comes_up_and_stays_up_is_healthy() {
    let server = service(200, "up");
    server.on("GET", "/health", 2, Reply::text(503, "starting"));
    let outcome = health(&step("PT60S", "PT0.3S", check(&server)), |run| run.args(&["--format", "json"]));
    outcome.exits(0).stderr_has("`api` is not healthy yet").stderr_has("healthy phase: every check is healthy");
    let summary = outcome.json();
    assert_eq!((&summary["verdict"], &summary["steps"][0]["phases"][1]["rounds"]), (&json!("healthy"), &json!(3)));
    let requests = server.requests();
    assert!(requests.last().unwrap().time - requests[2].time >= Duration::from_millis(300));
    assert!(outcome.stray_requests.is_empty());
}

#[test]
fn no_retry_hides_one_bad_reply() {
    for (fault, reason) in [
        (Fault::Status(503), "the status is 503 Service Unavailable, not 200"),
        (Fault::Throttle(0), "the status is 429"),
        (Fault::Drop, "no reply"),
        (Fault::Truncate, "the reply broke off"),
        (Fault::Stall(Duration::from_secs(60)), "timed out after 2s"),
    ] {
        let server = service(200, "up");
        server.fault(When::nth(2), fault);
        health(&step("PT60S", "PT60S", check(&server)), |run| run.args(&["--probe-timeout", "2s"]))
            .exits(1)
            .stdout_has(reason)
            .stdout_has("Unhealthy: `api` in `shop` failed in the healthy phase");
        assert_eq!(server.requests().len(), 2);
    }
}

#[test]
fn statuses_and_patterns_decide() {
    let server = service(202, "db: up\nqueue: down\n");
    let response = |quantifier, matches| {
        let regex = json!({ "matches": matches, "matchQuantifier": quantifier });
        once(expecting(&server, json!({ "successStatusCodes": ["accepted", 200], "regex": regex })))
    };
    plain(&once(check(&server))).exits(1).stdout_has("202 Accepted, not 200").stdout_has("  | queue: down");
    plain(&response("any", ["(?mi)^DB: up$", "queue: up"])).exits(0);
    plain(&response("all", ["db: up", "queue: up"])).exits(1).stdout_has("does not match `queue: up`");
    plain(&response("any", ["db: ok", "queue: up"])).exits(1).stdout_has("matches none of");
}

#[test]
fn a_reply_past_the_limit_fails_only_a_check_with_patterns() {
    let server = service(200, &"up ".repeat(2 << 20));
    plain(&once(check(&server))).exits(0);
    let with_pattern = expecting(&server, json!({ "regex": { "matches": ["up"] } }));
    plain(&once(with_pattern)).exits(1).stdout_has("larger than the limit of 4 MiB");
}

#[test]
fn a_key_arrives_whole_and_is_never_shown_even_when_echoed() {
    let echoes: [fn(&str) -> String; 4] = [
        |key| format!("wrong door {key}"),
        |key| format!(r#"{{"got": "{}"}}"#, key.replace('+', r"\u002B").replace('/', r"\/")),
        |key| format!("<p>{}</p>", key.replace('&', "&amp;").replace('+', "&#x2B;")),
        |key| format!("{}{key}", ".".repeat(1994)),
    ];
    for (echo, (place, format)) in
        echoes.into_iter().zip([("Query", "text"), ("Header", "json"), ("query", "markdown"), ("HEADER", "text")])
    {
        let server = service(401, &echo(KEY));
        let mut check = with_key(&server, place);
        check["request"]["method"] = "post".into();
        let outcome = health(&once(check), |run| run.args(&["--format", format]));
        outcome.exits(1).stdout_has("(redac").never_shows("Zq81x").never_shows("Hd29s");
        let request = &server.requests_to("POST", "/health")[0];
        let sent = if place.eq_ignore_ascii_case("query") { request.param("x-door") } else { request.header("x-door") };
        assert_eq!((sent, request.param("deep"), request.header("content-length")), (Some(KEY), Some("1"), Some("0")));
    }
}

#[test]
fn a_failed_connection_does_not_quote_the_query() {
    let server = service(200, "");
    server.fault(When::any(), Fault::Drop);
    plain(&once(with_key(&server, "Query"))).exits(1).stdout_has("no reply").never_shows("Zq81x").never_shows("deep=");
}

#[test]
fn a_redirect_is_judged_and_never_followed() {
    let elsewhere = service(200, "sign in");
    let location = format!("{}/login?from={KEY}", elsewhere.url());
    let server = Server::start(move |_| Reply::empty(302).header("location", &location));
    plain(&once(with_key(&server, "Header"))).exits(1).stdout_has("redirects are not followed").never_shows("Zq81x");
    plain(&once(expecting(&server, json!({ "successStatusCodes": ["Redirect"] })))).exits(0);
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn the_azure_token_goes_only_to_arm_or_an_allowed_host() {
    let server = Server::start(|request| Reply::text(403, format!("not for {}", request.bearer().unwrap())));
    let steps = once(signed(&server, json!({ "type": "rolloutIdentity" })));
    let token = |run: Run| run.env("AZURE_ACCESS_TOKEN", arm::TOKEN);

    health(&after_an_hour(steps.clone()), token).exits(2).stderr_has("--allow-token-host 127.0.0.1");
    health(&steps, |run| token(run).args(&["--allow-token-host", "127.0.0.1:1"])).exits(2);
    health(&after_an_hour(steps.clone()), |run| run.env("WHATIF_GATE_ARM_ENDPOINT", server.url()))
        .exits(2)
        .stderr_has("not signed in");
    assert!(server.requests().is_empty());

    health(&steps, |run| token(run).env("WHATIF_GATE_ARM_ENDPOINT", server.url())).exits(1).never_shows(arm::TOKEN);
    assert_eq!(server.requests()[0].bearer(), Some(arm::TOKEN));

    let entra = Entra::start(arm::Arm::start().tokens());
    let outcome = health(&steps, |run| {
        run.entra(&entra).env("AZURE_CLIENT_SECRET", entra::SECRET).args(&["--allow-token-host", "127.0.0.1"])
    });
    outcome.exits(1).stdout_has("not for (redacted)").never_shows(server.requests()[1].bearer().unwrap());
}

#[test]
fn a_bad_file_or_flag_is_refused_before_any_waiting() {
    let server = service(200, "");
    let lookahead = expecting(&server, json!({ "regex": { "matches": ["^(?!down)"] } }));
    plain(&after_an_hour(once(lookahead))).exits(2).stderr_has("steps.json: the step `shop`").stderr_has("lookahead");
    plain(&after_an_hour(step("soon", "PT1S", check(&server)))).exits(2).stderr_has("`soon` is not a duration");
    plain(&json!([])).exits(2).stderr_has("no steps");
    health(&once(check(&server)), |run| run.args(&["--probe-timeout", "0s"])).exits(2).stderr_has("longer than zero");
    Repo::without_git().run(&["health"]).output().exits(2).stderr_has("WHATIF_GATE_HEALTH_FILE");
    assert!(server.requests().is_empty());
}

#[test]
fn a_line_break_in_a_pattern_means_the_same_in_a_windows_file() {
    let server = service(200, "one\ntwo");
    let steps = once(expecting(&server, json!({ "regex": { "matches": ["one\ntwo"] } })));
    let folder = Repo::without_git();
    folder.write("steps.json", format!("\u{feff}// steps\n{steps:#}").replace("\\n", "\n").replace('\n', "\r\n"));
    folder.run(&["health", "steps.json"]).output().exits(0);
}

#[test]
fn in_a_workflow_it_writes_the_summary_the_output_and_an_annotation() {
    let server = service(500, &format!("```\n::error::forged <b>@team</b> {KEY}"));
    let repo = Repo::new();
    repo.write_json("steps.yaml", &once(with_key(&server, "Header"))).commit("Start");
    let run = repo.run(&["health", "--out", "out"]).env("WHATIF_GATE_HEALTH_FILE", "steps.yaml").env("DOOR", KEY);
    let outcome = run.github_event(&GitHub::start(&repo), "workflow_dispatch", json!({})).output();

    outcome.exits(1).stderr_has("::error title=Unhealthy%3A api::`api` failed at 2");
    assert_eq!(outcome.outputs()["verdict"], "unhealthy");
    assert!(outcome.stderr.lines().filter(|line| line.contains(KEY)).eq([format!("::add-mask::{KEY}")]));
    assert!(!outcome.stdout.lines().any(|line| line.trim_start().starts_with("::")));
    assert!(outcome.summary.starts_with("## ⛔ Unhealthy: `api` in `shop`"), "{}", outcome.summary);
    assert!(outcome.summary.contains("````text\n```\n::error::forged <b>@team</b> (redacted)\n````"));
    assert_eq!(repo.read("out/health.md"), outcome.summary);
    let saved: Value = serde_json::from_str(&repo.read("out/health.json")).unwrap();
    assert_eq!(saved["steps"][0]["failures"][0]["status"], 500);
}

#[test]
fn a_signal_stops_it_without_a_verdict() {
    for (signal, code) in [("INT", 130), ("TERM", 143)] {
        let server = service(200, "up");
        let folder = Repo::without_git();
        folder.write_json("steps.json", &step("PT0S", "PT1H", check(&server)));
        let running = folder.run(&["health", "steps.json"]).spawn();
        server.wait_for("GET", "/health");
        running.signal(signal);
        let outcome = running.wait();
        assert_eq!(outcome.exits(code).stderr_has("Stopped before there was a verdict").stdout, "");
    }
}

#[test]
fn checks_that_slipped_out_of_their_step_are_refused_and_a_linked_template_is_told() {
    let (up, down) = (service(200, ""), service(503, ""));
    let kind = "Microsoft.DeploymentManager/steps";
    let mut resource =
        json!({ "type": kind, "name": "shop", "location": "westeurope", "properties": once(check(&up)) });
    let linked = json!({ "type": "Microsoft.Resources/deployments", "properties": { "templateLink": { "uri": "x" } } });
    plain(&json!({ "resources": [&resource, linked] })).exits(0).stderr_has("`resources[1]` links to a template");
    resource["healthChecks"] = json!([check(&down)]);
    plain(&resource).exits(2).stderr_has("`healthChecks` stands beside `properties`");
}

#[test]
fn a_query_is_hidden_in_a_reply_that_echoes_it_and_a_short_code_hides_no_status() {
    let server = service(503, "cannot serve ?tenant=zzHiddenzz99&code=503");
    let check = json!({ "request": { "uri": format!("{}/?tenant=zzHiddenzz99&code=503", server.url()) } });
    plain(&step("0", "0", check)).exits(1).stdout_has("the status is 503").never_shows("zzHiddenzz99");
}

#[test]
fn steps_in_several_yaml_documents_are_refused_in_plain_words() {
    let (folder, wait) = (Repo::without_git(), "stepType: Wait\nattributes: { duration: 0 }\n");
    folder.write("steps.yaml", format!("{wait}---\n{wait}"));
    folder
        .run(&["health", "steps.yaml"])
        .output()
        .exits(2)
        .stderr_has("only single YAML document")
        .never_shows("from_str");
}

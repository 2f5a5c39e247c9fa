//! `--cost` and `max-cost-increase`, with made-up prices. `real_prices` has the figures from Azure's own rows.

mod real_prices;

use std::time::Duration;

use serde_json::{Value, json};

use crate::{
    standins::{
        arm::{
            ids,
            rows::{self, Row},
        },
        message::Reply,
        prices::Prices,
    },
    support::{
        outcome::Outcome,
        repo::Repo,
        run::Run,
        templates::{resource, template},
        world::{CONFIG, PULL, World, config, id, stack_id},
    },
};

const PLAN: &str = "Microsoft.Web/serverfarms";

/// The Windows plans S1, S2 and S3 cost $73, $146 and $292 a month, and S1 also €146.
fn prices() -> Prices {
    let row = |(sku, price, currency): (&str, f64, &str)| {
        json!({
            "serviceName": "Azure App Service", "armRegionName": "westeurope", "type": "Consumption", "currencyCode": currency,
            "productName": "Azure App Service Standard Plan", "skuName": sku, "meterName": format!("{sku} App"),
            "unitOfMeasure": "1 Hour", "retailPrice": price, "tierMinimumUnits": 0,
        })
    };
    Prices::start([("S1", 0.1, "USD"), ("S2", 0.2, "USD"), ("S3", 0.4, "USD"), ("S1", 0.2, "EUR")].map(row).into(), 2)
}

fn plan(name: &str, sku: &str, count: u32) -> Value {
    resource(PLAN, name).with("sku", json!({ "name": sku, "capacity": count }))
}

/// The stack `app` is deployed with these resources.
fn world_with(resources: &[Value], more_config: &str) -> World {
    let world = World::new();
    world.deployed("app", &template(resources.to_vec()));
    world.repo.write(CONFIG, config(&format!("stacks: [{{ name: app, template-file: app.json }}]\n{more_config}")));
    world.repo.write(".gitignore", "out\n");
    world.start_change();
    world
}

fn priced_by(run: Run, prices: &Prices) -> Run {
    run.env("WHATIF_GATE_PRICES_ENDPOINT", prices.url())
}

fn push(world: &World, resources: &[Value], prices: &Prices) -> Outcome {
    world.repo.write_json("app.json", &template(resources.to_vec()));
    world.push_with(|run| priced_by(run, prices).args(&["--cost"]))
}

fn monthly_change(outcome: &Outcome) -> f64 {
    outcome.json()["cost"]["monthlyChange"].as_f64().unwrap_or_else(|| panic!("{outcome}"))
}

#[test]
fn the_comment_has_the_difference_and_the_price_list_gets_no_token_and_no_name() {
    let (world, prices) =
        (world_with(&[plan("web", "S1", 1), plan("old", "S2", 1)], "gate: { max-deletes: 1 }"), prices());
    let outcome = push(&world, &[plan("web", "S3", 2), plan("odd", "X9", 1)], &prices);
    assert_eq!(monthly_change(outcome.exits(0)), 584.0 - 73.0 - 146.0);
    let comment = world.comment();
    for text in [
        "Cost: about +$365 a month, which leaves out 1 resource not priced",
        "| S1, Windows | 2 × S3, Windows | +",
        "not priced: no meter fits it",
    ] {
        assert!(comment.contains(text), "{text}\n{comment}");
    }
    assert_eq!(comment.matches("list prices without usage or discounts").count(), 1);

    let filter = "serviceName eq 'Azure App Service' and armRegionName eq 'westeurope' and priceType eq 'Consumption'";
    assert_eq!(prices.filters(), [filter; 2], "one query, on two pages");
    assert!(prices.requests().iter().all(|request| request.header("authorization").is_none()));

    let offline = priced_by(world.check(&["--base", "main", "--offline", "--cost"]), &prices).output();
    assert_eq!(offline.json()["cost"]["items"], outcome.json()["cost"]["items"]);
}

#[test]
fn it_is_off_by_default_and_asks_nothing_when_no_price_changes() {
    let (world, prices) = (world_with(&[plan("web", "S1", 1)], ""), prices());
    let tagged = plan("web", "S1", 1).with("tags", json!({ "team": "shop" }));
    assert_eq!(monthly_change(&push(&world, &[tagged], &prices)), 0.0);
    assert!(world.comment().contains("no change in fixed prices"));

    world.repo.write_json("app.json", &template([plan("web", "S2", 1)]));
    assert!(world.push_with(|run| priced_by(run, &prices)).json()["cost"].is_null());
    assert!(prices.requests().is_empty() && !world.comment().contains("Cost"));
}

#[test]
fn a_delete_is_priced_from_the_base_in_its_groups_region_and_a_detach_goes_on_costing() {
    let in_group = plan("web", "S2", 1).with("location", json!("[resourceGroup().location]"));
    let (world, prices) = (world_with(&[in_group], ""), prices());
    world.arm.add_resource(&ids::group("rg"), json!({ "location": "westeurope" }));
    assert_eq!(monthly_change(&push(&world, &[], &prices)), -146.0);
    let offline = priced_by(world.check(&["--base", "main", "--offline", "--cost"]), &prices).output();
    assert_eq!(offline.json()["cost"]["unpriced"][0]["reason"], "its region is not known");

    world.repo.write(CONFIG, world.repo.read(CONFIG).replace("deleteResources", "detachAll"));
    assert_eq!(monthly_change(&push(&world, &[], &prices)), 0.0);
    assert!(world.comment().contains("what is detached goes on costing about $146 a month"));
}

#[test]
fn what_an_earlier_merge_left_pending_is_not_this_changes_cost() {
    let (world, prices) = (world_with(&[plan("web", "S1", 1)], ""), prices());
    world.repo.switch("main").write_json("app.json", &template([plan("web", "S3", 1)])).commit("Merged");
    world.repo.branch("second");
    let tagged = plan("web", "S3", 1).with("tags", json!({ "team": "shop" }));
    let outcome = push(&world, &[tagged, plan("new", "S1", 1)], &prices);
    assert_eq!(monthly_change(outcome.stdout_has("already pending for 1 resource")), 73.0);
}

#[test]
fn a_resize_counts_from_the_base_commit_whatever_is_deployed() {
    for live_count in [1, 10] {
        let (world, prices) = (world_with(&[plan("web", "S1", live_count)], ""), prices());
        world.repo.switch("main").write_json("app.json", &template([plan("web", "S1", 3)])).commit("Merged");
        world.repo.branch("second");
        assert_eq!(monthly_change(&push(&world, &[plan("web", "S1", 4)], &prices)), 73.0);
    }
}

#[test]
fn a_limit_warns_of_what_is_not_priced_and_the_new_price_is_shown() {
    let (world, prices) = (world_with(&[plan("web", "EP1", 1)], "gate: { max-cost-increase: 10 }"), prices());
    let outcome = push(&world, &[plan("web", "S3", 1)], &prices);
    outcome.exits(0).fires("max-cost-increase", "warn", "not priced for `web`").stdout_has("it will cost $292 a month");
}

#[test]
fn the_limit_blocks_and_an_approval_holds_up_to_its_amount() {
    let (world, prices) = (world_with(&[], "gate: { max-cost-increase: 146 }"), prices());
    let push = |count| {
        world.repo.write_json("app.json", &template([plan("web", "S1", count)]));
        world.push_with(|run| priced_by(run, &prices))
    };
    push(2).exits(0);
    let blocked = push(5);
    blocked.exits(1).fires("max-cost-increase", "block", "about $365, over the limit of $146");
    world.github.grant("maria", "write");
    world.github.add_comment(PULL, "maria", &blocked.approval_command());
    push(4).exits(0);
    push(6).exits(1);
}

#[test]
fn a_price_list_that_fails_warns_and_with_a_limit_makes_the_run_incomplete() {
    let (world, prices) = (world_with(&[], ""), prices());
    prices.on("GET", "prices", 100, Reply::empty(404));
    let outcome = push(&world, &[plan("web", "S1", 1)], &prices);
    outcome.exits(0).stderr_has("cannot read the prices").stdout_has("not known, with 1 resource not priced");
    let limited = world.run_again_with(|run| priced_by(run, &prices).args(&["--max-cost-increase", "1000"]));
    limited.exits(3).stdout_has("`max-cost-increase` can't be checked");
}

#[test]
fn it_asks_while_azure_works_and_waits_as_long_as_a_throttled_reply_says() {
    let (world, prices) = (world_with(&[], ""), prices());
    world.arm.set_service_time(Duration::from_secs(3));
    prices.on("GET", "prices", 1, Reply::empty(429).header("x-ms-ratelimit-retailprices-retry-after", 1));
    assert_eq!(monthly_change(&push(&world, &[plan("web", "S1", 1)], &prices)), 73.0);
    let requests = prices.requests();
    assert!(requests[1].time - requests[0].time >= Duration::from_secs(1));
    assert!(requests[0].time < world.arm.requests_to("DELETE", "")[0].time);
}

#[test]
fn a_replay_takes_the_saved_prices_unless_the_currency_differs() {
    let (world, prices) = (world_with(&[], ""), prices());
    world.repo.write_json("app.json", &template([plan("web", "S1", 1)])).commit("Change");
    priced_by(world.check(&["--base", "main", "--cost", "--out", "out"]), &prices).output().exits(0);

    let replay = || world.check(&["--base", "main", "--cost", "--replay", "out"]);
    let report = world.repo.run(&["report", "out/results/app.json", "--cost", "--format", "json"]);
    for outcome in [replay().output(), report.output()] {
        assert_eq!((monthly_change(&outcome), outcome.stray_requests.len()), (73.0, 0));
    }
    priced_by(replay().args(&["--currency", "eur"]), &prices).output().stdout_has("about +€146 a month");
    priced_by(replay().args(&["--currency", "SEK"]), &prices).output().stderr_has("choose another --currency");
}

#[test]
fn report_prices_azures_bodies_and_keeps_the_count_that_a_template_leaves_out() {
    let prices = prices();
    let live = json!({ "location": "West Europe", "sku": { "name": "S1", "tier": "Standard", "capacity": 3 } });
    let resized = rows::modify(&id(PLAN, "web"), live, json!({ "location": "westeurope", "sku": { "name": "S2" } }));
    let document = rows::document(&stack_id("app"), [resized, rows::delete(&id(PLAN, "old"))]);
    let folder = Repo::without_git();
    let run = priced_by(folder.run(&["report", "-", "--cost"]), &prices).stdin(document.to_string());
    let outcome = run.output();
    outcome.stdout_has("+$219  web (app)  3 × S1, Windows → 3 × S2, Windows").stdout_has("does not show its size");
}

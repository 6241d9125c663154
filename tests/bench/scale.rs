//! A large company beside the smallest one: what its size costs a call, a list and a start.

use std::time::{Duration, Instant};

use beeuni_tests::{App, Engine, Person, column};
use serde_json::json;

use crate::company::{Size, seed};
use crate::load::Load;
use crate::peers::start_upstream;
use crate::timings::{Timings, fetch};
use crate::{median, peak_megabytes};

const SIZES: [Size; 2] = [
    Size { people: 1, groups: 1, private_accounts: 0, shared_accounts: 1 },
    Size { people: 10_000, groups: 1_000, private_accounts: 90_000, shared_accounts: 10_000 },
];

pub async fn report(engines: [Engine; 2], connections: usize, duration: Duration, rounds: usize) {
    let upstream = start_upstream();
    for engine in engines {
        let mut companies = [company(engine, SIZES[0], &upstream).await, company(engine, SIZES[1], &upstream).await];
        for (name, connections) in [("one connection", 1), ("many connections", connections)] {
            let mut runs = Vec::new();
            // Short turns, so that both sizes meet the same state of the disk.
            for _ in 0..rounds * 5 {
                let mut costs = [0.0; 2];
                for ((app, member, _), cost) in companies.iter().zip(&mut costs) {
                    let call = json!({"connector": "crm", "action": "get_contact", "args": {"id": "42"}, "account": "Shared 0"});
                    let load = Load::post(&app.server.origin, &app.c("/call"), &member.token, &call.to_string());
                    let run = load.run(connections, duration / 10).await;
                    assert_eq!(run.wrong, 0, "wrong answers");
                    *cost = run.began.elapsed().as_secs_f64() * 1e6 / run.latencies.len() as f64;
                }
                runs.push([costs[0], costs[1], costs[1] / costs[0]]);
            }
            let [small, large, ratio] = [0, 1, 2].map(|column| median(runs.iter().map(|run| run[column]).collect()));
            let (small, large) = (format!("{small:.1}"), format!("{large:.1} (×{ratio:.2})"));
            for ((.., timings), figure) in companies.iter_mut().zip([small, large]) {
                timings.note(format!("A call, {name}, µs"), figure);
            }
        }
        let [(.., small), (.., large)] = &companies;
        Timings::print([&format!("{engine:?}, one of each"), "Large"], [small, large]);
    }
}

async fn company(engine: Engine, size: Size, upstream: &str) -> (App, Person, Timings) {
    let (mut app, mut timings) = (App::start(engine).await, Timings::default());
    app.apply(json!({"connectors": [app.crm(json!({"base_url": upstream}))]})).await;
    let member = app.person("member").await;
    seed(&mut app, size, &member, upstream).await;
    let mut starts = Vec::new();
    for start in 0..3 {
        if start > 0 {
            app.server.stop().await;
        }
        let began = Instant::now();
        app.resume(&App::FLAGS, &[]).await;
        fetch(&member.api, "/v1/me").await;
        starts.push(began.elapsed().as_secs_f64() * 1e3);
    }
    timings.note("Start-up, ms", format!("{:.0}", median(starts)));
    timings.note("Resident after it, MB", format!("{:.0}", peak_megabytes(app.server.pid())));
    let list = app.p("/connections");
    let account = column(&app.api.get(&list).await.ok()["connections"], "/connection_id").remove(0);
    for (name, who, path) in [
        ("A member's account list, ms", &member.api, app.c("/connectors/crm/accounts")),
        ("A manager's account list, a full page, ms", &app.api, list),
        ("What a member can use, ms", &member.api, app.p("/access")),
        ("Who can use an account, ms", &app.api, app.p(&format!("/connections/{account}/who-can-use"))),
        ("The list of members, ms", &app.api, app.a("/members")),
    ] {
        timings.time(name, async || fetch(who, &path).await).await;
    }
    let label = app.p(&format!("/connections/{account}/label"));
    let rename = async |to: &str| app.api.put(&label, json!({"label": to})).await.ok();
    timings.time("Renaming an account and back, ms", async || [rename("Other").await, rename("Shared 0").await]).await;
    let group = column(&app.api.get(&app.a("/groups")).await.ok()["groups"], "/group_id").remove(0);
    let membership = app.a(&format!("/groups/{group}/members/{}", app.user));
    let join_and_leave =
        async || [app.api.raw("PUT", &membership, "").await.ok(), app.api.delete(&membership).await.ok()];
    timings.time("Joining a group and leaving it, ms", join_and_leave).await;
    (app, member, timings)
}

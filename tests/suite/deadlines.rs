//! What time does to held calls, tokens, links, invites, sessions and the sign-in throttle. The gateway runs in this process, on a clock that tests move.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use beeuni_tests::{App, EMAIL, Engine, PASSWORD, column, on_both_engines, text};
use commands::{Call, CallResult, Clock, Gateway, Links, NewToken, hash_token};
use domain::access::{CallRequest, Caller, Presented};
use domain::call::{Choice, Status};
use domain::{ExecutionId, ProjectId, Time};
use providers::Outbound;
use providers::egress::Guard;
use serde_json::json;

on_both_engines!(
    requests_and_decisions_expire,
    tokens_and_sign_ins_expire_and_are_forgotten,
    links_invites_and_sessions_expire
);

const HERE: std::net::IpAddr = std::net::IpAddr::V4(std::net::Ipv4Addr::LOCALHOST);

struct Travel {
    app: App,
    gateway: Gateway,
    millis: Arc<AtomicI64>,
    project: ProjectId,
    person: Caller,
}

impl Travel {
    async fn start(engine: Engine) -> Self {
        let app = App::with_crm(engine, json!({"sensitive": true})).await;
        let millis = Arc::new(AtomicI64::new(Clock::system().now().millis()));
        let clock = Clock::new({
            let millis = millis.clone();
            move || Time::from_millis(millis.load(Ordering::SeqCst))
        });
        let outbound =
            Outbound::new(Guard::new(vec!["127.0.0.0/8".parse().unwrap()]), Duration::from_secs(60)).unwrap();
        let gateway =
            Gateway::open(app.storage.log().await, outbound, Links::parse(&app.server.origin).unwrap(), None, clock)
                .await
                .unwrap();
        let cookie = gateway.sign_in(EMAIL, PASSWORD.into(), HERE).await.unwrap().cookie;
        let person = gateway.identify(Presented::Cookie(hash_token(&cookie))).await.unwrap();
        Self { project: app.project.parse().unwrap(), app, gateway, millis, person }
    }

    fn pass(&self, minutes: i64) -> Time {
        Time::from_millis(self.millis.fetch_add(minutes * 60_000, Ordering::SeqCst) + minutes * 60_000)
    }

    async fn call(&self) -> CallResult {
        let args = json!({"id": "1"}).as_object().unwrap().clone();
        let request = CallRequest { connector: "crm".into(), action: "get_contact".into(), args, account: None };
        self.gateway.call(Call { caller: self.person, project: self.project, request, context: None }).await.unwrap()
    }

    async fn hold(&self) -> ExecutionId {
        match self.call().await {
            CallResult::Pending(pending) => pending.execution_id,
            other => panic!("{other:?}"),
        }
    }

    async fn decide(&self, call: ExecutionId, choice: Choice) -> Result<Status, &'static str> {
        self.gateway
            .decide(&self.person, self.project, call, choice, None)
            .await
            .map(|view| view.status)
            .map_err(|refusal| refusal.code)
    }
}

async fn requests_and_decisions_expire(engine: Engine) {
    let travel = Travel::start(engine).await;
    let undecided = travel.hold().await;
    travel.pass(24 * 60 - 1);
    assert_eq!(travel.hold().await, undecided);
    travel.pass(1);
    assert_eq!(travel.decide(undecided, Choice::Approve).await, Err("already_settled"));

    let unused = travel.hold().await;
    assert_eq!(travel.decide(unused, Choice::Approve).await, Ok(Status::Approved));
    travel.pass(15);
    travel.gateway.expire_due().await.unwrap();

    let denied = travel.hold().await;
    assert_eq!(travel.decide(denied, Choice::Deny).await, Ok(Status::Denied));
    travel.pass(14);
    travel.gateway.expire_due().await.unwrap();
    assert!(matches!(travel.call().await, CallResult::Denied(_)));
    travel.pass(1);

    let used = travel.hold().await;
    travel.decide(used, Choice::Approve).await.unwrap();
    travel.pass(14);
    assert!(matches!(travel.call().await, CallResult::Succeeded(_)));
    assert_eq!(
        column(&travel.app.audit("approval.expire").await, "/context/execution_id"),
        [undecided.to_string(), unused.to_string()]
    );
    assert_eq!(travel.app.storage.number("SELECT count(*) FROM open_streams WHERE aggregate_type = 'call'").await, 0);
}

async fn tokens_and_sign_ins_expire_and_are_forgotten(engine: Engine) {
    let travel = Travel::start(engine).await;
    let (gateway, in_an_hour) = (&travel.gateway, travel.pass(0) + Duration::from_secs(3600));
    let create = async |caller: &Caller, expires_at| {
        gateway.create_token(caller, NewToken { name: "t".into(), expires_at, scope: Default::default() }).await
    };
    let brief = gateway
        .identify(Presented::Bearer(hash_token(&create(&travel.person, Some(in_an_hour)).await.unwrap().token)))
        .await
        .unwrap();
    assert_eq!(create(&brief, None).await.unwrap_err().code, "token_outlives_parent");
    create(&brief, Some(in_an_hour)).await.unwrap();
    travel.pass(60);
    assert_eq!(gateway.me(&brief).await.unwrap_err().code, "unauthenticated");
    gateway.me(&travel.person).await.unwrap();
    travel.pass(7 * 24 * 60);
    assert_eq!(gateway.me(&travel.person).await.unwrap_err().code, "unauthenticated");

    gateway.expire_due().await.unwrap();
    assert_eq!(
        column(&travel.app.audit("*.expire").await, "/event/code"),
        ["token.expire", "token.expire", "sign_in.expire"]
    );
    let live = "SELECT count(*) FROM control_events c JOIN events e ON e.position = c.position WHERE c.live AND e.aggregate_type = 'token'";
    assert_eq!(travel.app.storage.number(live).await, 1, "only the set-up token is left for start-up to read");
}

#[tokio::test]
async fn guessing_is_throttled_without_locking_the_owner_out_elsewhere() {
    let travel = Travel::start(Engine::Sqlite).await;
    let attempt = async |password: &str, from: &str| {
        travel.gateway.sign_in(EMAIL, password.into(), from.parse().unwrap()).await.err().map(|refusal| refusal.code)
    };
    for host in 1..=5 {
        assert_eq!(attempt("wrong", &format!("2001:db8::{host}")).await, Some("invalid_credentials"));
    }
    assert_eq!(attempt(PASSWORD, "2001:db8::6").await, Some("too_many_attempts"));
    for _ in 0..7 {
        assert_eq!(attempt(PASSWORD, "192.0.2.1").await, None, "right passwords do not add up");
    }
    travel.pass(1);
    assert_eq!(attempt(PASSWORD, "2001:db8::6").await, None);
}

async fn links_invites_and_sessions_expire(engine: Engine) {
    const DAY: i64 = 24 * 60;
    let travel = Travel::start(engine).await;
    let (app, gateway) = (&travel.app, &travel.gateway);
    app.apply(json!({"connectors": [app.crm(json!({}))], "agents": {"helper": {"connectors": "all"}}})).await;
    let link = text(&app.api.post(&app.c("/connectors/crm/connect-links"), json!({})).await.ok()["link_id"]);
    let invite = app.invite("new@example.com", "member").await;
    let (session, _) = app.session(&app.api, json!({"agent": "helper"})).await;
    let identify = async |token: &str| gateway.identify(Presented::Bearer(hash_token(token))).await;
    let owner = identify(&app.token).await.unwrap();
    // No background work runs here: the deadlines hold without it.
    for (minutes, expected) in [
        (DAY - 1, [true, true, true]),
        (2, [false, true, true]),
        (6 * DAY, [false, false, true]),
        (23 * DAY, [false, false, false]),
    ] {
        travel.pass(minutes);
        let link = gateway.link(&owner, travel.project, link.parse().unwrap()).await.unwrap();
        let agent = async { gateway.me(&identify(&text(&session["token"])).await?).await };
        assert_eq!(
            [json!(link.status) == "pending", gateway.preview_invite(&invite).await.is_ok(), agent.await.is_ok()],
            expected
        );
    }
    gateway.expire_due().await.unwrap();
    for code in ["invite.expire", "session.expire"] {
        assert_eq!(column(&app.audit(code).await, "/actor/type"), ["system"], "{code}");
    }
}

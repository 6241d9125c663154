//! Random histories of grants and removals, in which the views are checked against real calls after every step.

use std::collections::BTreeSet;

use beeuni_tests::{App, Client, Engine, Person, column, on_both_engines, principal, text};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

on_both_engines!(views_agree_with_calls_and_no_removal_widens_access);

const HISTORIES: usize = 4;
const STEPS: usize = 30;
const AGENTS: [&str; 2] = ["first", "second"];

/// Each number picks among what there is at the time.
#[derive(Clone, Debug)]
enum Step {
    ProjectRole(usize, bool),
    ConnectorRole(usize),
    AccountRole(usize, usize),
    JoinGroup(usize, usize),
    AddPrivate(usize),
    AddShared(Vec<usize>),
    Share(usize, Vec<usize>),
    GrantAgent(usize),
    Remove(Removal),
}

#[derive(Clone, Debug)]
enum Removal {
    Assignment(usize),
    GroupMember(usize, usize),
    Group(usize),
    Member(usize),
    Account(usize),
    AgentGrant(usize),
}

fn step() -> impl Strategy<Value = Step> {
    let (n, audience) = (|| 0..840_usize, || prop::collection::vec(0..840_usize, 0..3));
    let removal = prop_oneof![
        5 => n().prop_map(Removal::Assignment),
        2 => (n(), n()).prop_map(|(group, person)| Removal::GroupMember(group, person)),
        1 => n().prop_map(Removal::Group),
        1 => n().prop_map(Removal::Member),
        1 => n().prop_map(Removal::Account),
        1 => n().prop_map(Removal::AgentGrant),
    ];
    prop_oneof![
        3 => (n(), any::<bool>()).prop_map(|(who, manages)| Step::ProjectRole(who, manages)),
        3 => n().prop_map(Step::ConnectorRole),
        2 => (n(), n()).prop_map(|(who, account)| Step::AccountRole(who, account)),
        2 => (n(), n()).prop_map(|(group, person)| Step::JoinGroup(group, person)),
        2 => n().prop_map(Step::AddPrivate),
        2 => audience().prop_map(Step::AddShared),
        1 => (n(), audience()).prop_map(|(account, audience)| Step::Share(account, audience)),
        1 => n().prop_map(Step::GrantAgent),
        7 => removal.prop_map(Step::Remove),
    ]
}

fn pick<T>(items: &[T], n: usize) -> &T {
    &items[n % items.len()]
}

/// Pairs of a principal's id and an account's id.
type Reach = BTreeSet<(String, String)>;

struct World<'a> {
    app: &'a App,
    people: &'a [Person],
    service: &'a (String, Client),
    groups: Vec<String>,
    connector: String,
    granted: [bool; 2],
    /// Every account there has been, with a client that could manage it.
    accounts: Vec<(String, Client)>,
    /// The id of each principal that can call, and a client that calls as it.
    callers: Vec<(&'static str, String, Client)>,
}

async fn views_agree_with_calls_and_no_removal_widens_access(engine: Engine) {
    let (mut app, mut runner) = (App::start(engine).await, TestRunner::new(crate::seeded()));
    let people = [app.person("one").await, app.person("two").await, app.person("three").await];
    let (service, mut narrowed) = (app.service_account("ci").await, 0);
    for case in 0..HISTORIES {
        app.project =
            text(&app.api.post(&app.a("/projects"), json!({"name": format!("p{case}")})).await.ok()["project_id"]);
        let history = prop::collection::vec(step(), STEPS).new_tree(&mut runner).unwrap().current();
        let mut world = World::new(&app, &people, &service).await;
        let mut before = world.calls().await;
        for (index, step) in history.iter().enumerate() {
            world.take(step).await;
            let (after, so_far) = (world.calls().await, &history[..=index]);
            world.check_views(&after, so_far).await;
            if let Step::Remove(_) = step {
                assert!(after.is_subset(&before), "{so_far:?}");
                narrowed += usize::from(after != before);
            }
            before = after;
        }
        // A node that starts now builds its projections from the log alone.
        let rebuilt = app.second_node().await;
        assert_eq!(world.views(&rebuilt.origin).await, world.views(&app.server.origin).await, "{history:?}");
    }
    assert!(narrowed >= HISTORIES, "the removals must bite: {narrowed}");
}

impl<'a> World<'a> {
    async fn new(app: &'a App, people: &'a [Person], service: &'a (String, Client)) -> Self {
        let (groups, accounts, connector) = (Vec::new(), Vec::new(), String::new());
        let mut callers = Vec::from_iter(people.iter().map(|person| ("user", person.id.clone(), person.api.clone())));
        callers.push(("service_account", service.0.clone(), service.1.clone()));
        let mut world = Self { app, people, service, groups, connector, granted: [true; 2], accounts, callers };
        world.apply().await;
        world.connector = text(&app.assignments().await[0]["object_id"]);
        world.groups = vec![world.new_group().await, world.new_group().await];
        // An agent's own reach is that of its shared sessions, when their starter has the connector.
        app.assign(("user", &app.user), "agent_connector.user", Some(("connector", &world.connector))).await.ok();
        for agent in AGENTS {
            let (_, client) = app.session(&app.api, json!({"agent": agent, "visibility": "project"})).await;
            world.callers.push(("agent", agent.into(), client));
        }
        let opening = [Step::ProjectRole(0, true), Step::ProjectRole(4, false), Step::JoinGroup(0, 1)];
        for step in opening.into_iter().chain([Step::AddPrivate(0), Step::AddShared(vec![4, 6])]) {
            world.take(&step).await;
        }
        world
    }

    async fn apply(&self) {
        let grant = |index: usize| json!({"connectors": if self.granted[index] { "all" } else { "none" }});
        let agents = json!({AGENTS[0]: grant(0), AGENTS[1]: grant(1)});
        self.app.apply(json!({"connectors": [self.app.crm(json!({}))], "agents": agents})).await;
    }

    async fn new_group(&self) -> String {
        self.app.group(&uuid::Uuid::now_v7().to_string(), &[]).await
    }

    fn principal(&self, n: usize) -> (&'static str, &str) {
        let people = self.people.iter().map(|person| ("user", &*person.id));
        let groups = self.groups.iter().map(|group| ("group", &**group));
        let all = people.chain([("service_account", &*self.service.0)]).chain(groups);
        *pick(&Vec::from_iter(all.chain([("agent", AGENTS[0]), ("project", &*self.app.project)])), n)
    }

    fn audience(&self, picks: &[usize]) -> Vec<Value> {
        picks.iter().map(|n| self.principal(*n)).map(|(kind, id)| principal(kind, id)).collect()
    }

    fn membership(&self, group: usize, person: usize) -> String {
        self.app.a(&format!("/groups/{}/members/{}", pick(&self.groups, group), pick(self.people, person).id))
    }

    async fn add(&mut self, who: &Client, audience: Option<&[Value]>) -> u16 {
        let reply = self.app.add_account(who, &format!("a{}", self.accounts.len()), audience).await;
        if reply.status < 300 {
            self.accounts.push((text(&reply.ok()["connection_id"]), who.clone()));
        }
        reply.status
    }

    /// A step that does not fit the moment is refused, which is part of the history too.
    async fn take(&mut self, step: &Step) {
        let app = self.app;
        let status = match *step {
            Step::ProjectRole(who, manages) => {
                app.assign(self.principal(who), if manages { "manager" } else { "member" }, None).await.status
            }
            Step::ConnectorRole(who) => {
                let connector = Some(("connector", &*self.connector));
                app.assign(self.principal(who), "agent_connector.user", connector).await.status
            }
            Step::AccountRole(who, account) => {
                let account = Some(("connection", &*pick(&self.accounts, account).0));
                app.assign(self.principal(who), "agent-user", account).await.status
            }
            Step::JoinGroup(group, person) => app.api.raw("PUT", &self.membership(group, person), "").await.status,
            Step::AddPrivate(person) => self.add(&pick(self.people, person).api, None).await,
            Step::AddShared(ref audience) => self.add(&app.api, Some(&self.audience(audience))).await,
            Step::Share(account, ref audience) => {
                let (id, holder) = pick(&self.accounts, account).clone();
                let audience = json!({"principals": self.audience(audience)});
                let status = holder.post(&app.p(&format!("/connections/{id}/share")), audience).await.status;
                if status < 300 {
                    self.accounts
                        .iter_mut()
                        .filter(|(other, _)| *other == id)
                        .for_each(|entry| entry.1 = app.api.clone());
                }
                status
            }
            Step::GrantAgent(agent) | Step::Remove(Removal::AgentGrant(agent)) => {
                self.granted[agent % 2] = matches!(step, Step::GrantAgent(_));
                return self.apply().await;
            }
            Step::Remove(Removal::Assignment(n)) => {
                let mut assignments = app.assignments().await;
                assignments.retain(|assignment| assignment["principal_id"] != app.user);
                if assignments.is_empty() { 404 } else { app.revoke(pick(&assignments, n)).await.status }
            }
            Step::Remove(Removal::GroupMember(group, person)) => {
                app.api.delete(&self.membership(group, person)).await.status
            }
            Step::Remove(Removal::Group(n)) => {
                let fresh = self.new_group().await;
                let group = std::mem::replace(&mut self.groups[n % 2], fresh);
                app.api.delete(&app.a(&format!("/groups/{group}"))).await.status
            }
            // Coming back restores nothing, so leaving and joining again is a removal.
            Step::Remove(Removal::Member(person)) => {
                let Person { id, email, browser, .. } = pick(self.people, person);
                app.api.delete(&app.a(&format!("/members/{id}"))).await.ok();
                browser.post("/v1/auth/accept-invite", json!({"token": app.invite(email, "member").await})).await.ok();
                return;
            }
            Step::Remove(Removal::Account(n)) => {
                let (id, holder) = pick(&self.accounts, n);
                holder.delete(&app.p(&format!("/connections/{id}"))).await.status
            }
        };
        assert!(status < 500, "{step:?}");
    }

    /// Everyone names every account, and the upstream says whose key arrived.
    async fn calls(&self) -> Reach {
        let mut reach = Reach::new();
        for (_, who, client) in &self.callers {
            for (index, (account, _)) in self.accounts.iter().enumerate() {
                if let Ok(label) = self.app.reach(client, Some(account)).await {
                    assert_eq!(label, format!("a{index}"));
                    reach.insert((who.clone(), account.clone()));
                }
            }
        }
        reach
    }

    /// For each account who can use it, and for each caller what it can use and its list of accounts.
    async fn views(&self, node: &str) -> [Vec<Value>; 3] {
        let app = self.app;
        let get = async |client: &Client, path: String| {
            let reply = client.at(node).get(&path).await;
            if matches!(reply.status, 403 | 404) { Value::Null } else { reply.ok() }
        };
        let mut views = [Vec::new(), Vec::new(), Vec::new()];
        for (account, holder) in &self.accounts {
            views[0].push(get(holder, app.p(&format!("/connections/{account}/who-can-use"))).await);
        }
        for (kind, id, client) in &self.callers {
            let asker = if *kind == "agent" { &app.api } else { client };
            views[1].push(get(asker, app.p(&format!("/access?principal_type={kind}&principal_id={id}"))).await);
            views[2].push(get(client, app.c("/connectors/crm/accounts")).await);
        }
        views
    }

    async fn check_views(&self, calls: &Reach, history: &[Step]) {
        let ids = |list: &Value, pointer| if list.is_null() { Vec::new() } else { column(list, pointer) };
        let [who, what, lists] = self.views(&self.app.server.origin).await;
        let by_account = self.accounts.iter().zip(&who).flat_map(|((account, _), view)| {
            let users = ids(&view["principals"], "/principal_id").into_iter();
            users.filter(|id| *id != self.app.user).map(|id| (id, account.clone()))
        });
        assert_eq!(&Reach::from_iter(by_account), calls, "who can use: {history:?}");
        for (name, views, pointer) in
            [("what can be used", what, "/connectors/0/accounts"), ("lists", lists, "/accounts")]
        {
            let by_caller = self.callers.iter().zip(&views).flat_map(|((_, id, _), view)| {
                let accounts = view.pointer(pointer).and_then(Value::as_array).into_iter().flatten();
                let usable = accounts.filter(|account| account["usable"] != false);
                usable.map(|account| (id.clone(), text(&account["connection_id"])))
            });
            assert_eq!(&Reach::from_iter(by_caller), calls, "{name}: {history:?}");
        }
    }
}

//! Fills a log with a company's people, groups and accounts, through the aggregates and not the API, which hashes passwords.

use beeuni_tests::{App, Person, SECRET, text};
use domain::assignment::{Assigned, Assignment, AssignmentCommand, Object, Principal, Role};
use domain::connection::{Connection, ConnectionCommand, Credential, Label, Owner};
use domain::identity::{Email, Group, Listing, NamedCommand, Profile, User, UserCommand};
use domain::{ConnectorId, GroupId, OrganisationId, Origin, Position, Stamp, Stream, Time, UserId};
use store::{Append, Loaded, Log};
use uuid::Uuid;

#[derive(Clone, Copy)]
pub struct Size {
    pub people: usize,
    pub groups: usize,
    /// Spread evenly over the people.
    pub private_accounts: usize,
    /// Each is narrowed to one group.
    pub shared_accounts: usize,
}

const GROUPS_A_PERSON: usize = 3;
const COMMANDS_AN_APPEND: usize = 5000;

struct Seeder {
    log: Log,
    append: Append,
    commands: usize,
    organisation: OrganisationId,
    connector: ConnectorId,
    origin: Origin,
}

/// All accounts are on the one connector, and `member` is the first of the people. The server must not run meanwhile.
pub async fn seed(app: &mut App, size: Size, member: &Person, upstream: &str) {
    let connector = text(&app.assignments().await[0]["object_id"]).parse().unwrap();
    app.server.stop().await;
    let head = app.storage.number("SELECT max(position) FROM events").await as Position;
    let (organisation, project) = (app.organisation.parse().unwrap(), app.project.parse().unwrap());
    let (log, origin) = (app.storage.log().await, serde_json::from_value(upstream.into()).unwrap());
    let mut seeder = Seeder { log, append: Append::decided_at(head), commands: 0, organisation, connector, origin };

    let (mut groups, mut people) = (Vec::<GroupId>::new(), Vec::<UserId>::from([member.id.parse().unwrap()]));
    for n in 0..size.groups {
        groups.push(
            seeder.create::<Group>([NamedCommand::Create(Listing { organisation, name: format!("Team {n}") })]).await,
        );
        seeder.grant(Principal::Group(groups[n]), Object::Project(project), Role::Member).await;
    }
    for n in 1..size.people {
        let profile =
            Profile { email: Email::parse(&format!("p{n}@example.com")).unwrap(), password: None, open_id: None };
        people.push(seeder.create::<User>([UserCommand::Register(profile)]).await);
        seeder.grant(Principal::User(people[n]), Object::Organisation(organisation), Role::Member).await;
    }
    for (n, person) in people.iter().enumerate() {
        for k in 0..GROUPS_A_PERSON.min(size.groups) {
            seeder
                .grant(Principal::User(*person), Object::Group(groups[(n + k * 7) % size.groups]), Role::Member)
                .await;
        }
    }
    for n in 0..size.private_accounts {
        seeder.account(Owner::Member(people[n % size.people]), n, n < size.people, None).await;
    }
    for n in 0..size.shared_accounts {
        seeder.account(Owner::Project, n, n == 0, Some(groups[n % size.groups])).await;
    }
    seeder.flush().await;
}

impl Seeder {
    async fn account(&mut self, owner: Owner, n: usize, is_default: bool, audience: Option<GroupId>) {
        let label = Label::parse(&format!("{} {n}", if audience.is_some() { "Shared" } else { "Private" })).unwrap();
        let secret = Uuid::now_v7().into();
        self.append.put_secret(self.log.keys(), secret, &SECRET.into());
        let add = ConnectionCommand::Add { connector: self.connector, owner, label, is_default };
        let store = ConnectionCommand::StoreCredential(Credential { secret, origins: vec![self.origin.clone()] });
        let id = self
            .create::<Connection>([add, store].into_iter().chain(audience.map(|_| ConnectionCommand::Restrict)))
            .await;
        if let Some(group) = audience {
            self.grant(Principal::Group(group), Object::Connection(id), Role::AgentUser).await;
        }
    }

    async fn grant(&mut self, principal: Principal, object: Object, role: Role) {
        let assigned = Assigned { organisation: self.organisation, principal, object, role };
        self.create::<Assignment>([AssignmentCommand::Grant(assigned)]).await;
    }

    async fn create<A: Stream>(&mut self, commands: impl IntoIterator<Item = A::Command>) -> A::Id {
        if self.commands >= COMMANDS_AN_APPEND {
            self.flush().await;
        }
        let mut stream = Loaded::<A>::new(Uuid::now_v7().into());
        for command in commands {
            self.append
                .execute(&mut stream, command, &Stamp::system(Time::from_millis(1_800_000_000_000)))
                .await
                .unwrap();
            self.commands += 1;
        }
        stream.id
    }

    async fn flush(&mut self) {
        let head = self.log.append(std::mem::replace(&mut self.append, Append::unfenced())).await.unwrap();
        (self.append, self.commands) = (Append::decided_at(head), 0);
    }
}

//! The log's promises, checked in the same way on both engines.

use std::time::Duration;

use beeuni_tests::{Engine, Storage, on_both_engines};
use domain::access::{Actor, CredentialKind};
use domain::call::{Arguments, CallCommand, Ending, Facts, Outcome, PendingCall, Status};
use domain::identity::*;
use domain::{Digest, ExecutionId, Position, Recorded, Stamp, Stream, Time};
use futures_util::future::join_all;
use sqlx::Executor;
use store::{Append, Database, InFlight, Loaded, Log, MasterKey, Purpose, Rows, StoreError};
use uuid::Uuid;

on_both_engines!(
    migrations_run_once_and_a_newer_schema_is_refused,
    only_the_first_master_key_fits,
    positions_follow_commit_order_across_nodes,
    queued_appends_share_a_commit,
    an_append_behind_a_control_event_is_stale,
    a_conflict_fails_only_its_own_append,
    rows_cannot_be_changed_unnoticed,
    a_secret_opens_only_in_its_own_row,
    sealed_text_opens_only_in_its_place_and_until_its_key_is_deleted,
    a_dead_nodes_calls_are_marked_unknown,
    start_up_reads_no_ended_stream,
    a_log_that_went_backwards_is_not_written_to,
);

const NOW: Time = Time::from_millis(1_900_000_000_000);

fn new_id<Id: From<Uuid>>() -> Id {
    Uuid::now_v7().into()
}

async fn with<A: Stream>(mut append: Append, stream: &mut Loaded<A>, command: A::Command) -> Append {
    append.execute(stream, command, &Stamp::system(NOW)).await.unwrap();
    append
}

async fn activity(append: Append) -> Append {
    with(append, &mut Loaded::<Attempt>::new(new_id()), None).await
}

async fn control(seen: Position) -> Append {
    let create = ProjectCommand::Create { organisation: new_id(), name: "p".into() };
    with(Append::decided_at(seen), &mut Loaded::<Project>::new(new_id()), create).await
}

async fn start_call(log: &Log) -> (ExecutionId, InFlight) {
    let (slug, action, args) = ("crm".into(), "get".into(), Arguments::Digest(Digest::default()));
    let call =
        Facts { project: new_id(), slug, action, selector: None, connector: None, connection: None, basis: None, args };
    let mut stream = Loaded::<PendingCall>::new(new_id());
    let append = with(Append::unfenced(), &mut stream, CallCommand::Start { call, node: log.node(), now: NOW }).await;
    (stream.id, log.start_call(append, stream, NOW).await.unwrap())
}

async fn read_all(log: &Log, rows: Rows) -> Result<Vec<Recorded>, StoreError> {
    let mut events: Vec<Recorded> = Vec::new();
    loop {
        match log.read(rows, events.last().map_or(0, |last| last.position), Position::MAX).await? {
            page if page.is_empty() => return Ok(events),
            page => events.extend(page),
        }
    }
}

fn positions(events: &[Recorded]) -> Vec<Position> {
    events.iter().map(|event| event.position).collect()
}

async fn migrations_run_once_and_a_newer_schema_is_refused(engine: Engine) {
    let storage = Storage::new(engine).await;
    storage.log().await.append(control(0).await).await.unwrap();
    assert_eq!(storage.log().await.head().await, Ok(1));
    let columns = "SELECT count(*) FROM (SELECT position, aggregate_type, aggregate_id, sequence, event_type, event_version, payload, metadata FROM events) e";
    assert_eq!(storage.number(columns).await, 1);

    storage.tamper("INSERT INTO _sqlx_migrations SELECT 9999, description, installed_on, success, checksum, execution_time FROM _sqlx_migrations LIMIT 1").await;
    let refusal = Database::connect(&storage.location()).await.err().unwrap();
    assert!(refusal.to_string().contains("needs a newer Beeuni"), "{refusal}");
}

async fn only_the_first_master_key_fits(engine: Engine) {
    let storage = Storage::new(engine).await;
    storage.log().await;
    let database = Database::connect(&storage.location()).await.unwrap();
    assert_eq!(Log::open(database, &MasterKey::generate()).await.err(), Some(StoreError::WrongKey));
    assert!(!storage.holds(&storage.key).await);
}

async fn positions_follow_commit_order_across_nodes(engine: Engine) {
    let storage = Storage::new(engine).await;
    let nodes = [storage.log().await, storage.log().await, storage.log().await];
    let write = async |log: &Log| {
        let mut acknowledged = Vec::new();
        for _ in 0..25 {
            acknowledged.push(log.append(activity(Append::unfenced()).await).await.unwrap());
        }
        assert!(acknowledged.is_sorted());
        acknowledged
    };
    // A reader that only ever moves forward must still meet every event.
    let tail = async {
        let mut seen: Vec<Position> = Vec::new();
        while seen.last() != Some(&300) {
            seen.extend(positions(
                &nodes[0].read(Rows::All, seen.last().copied().unwrap_or(0), Position::MAX).await.unwrap(),
            ));
        }
        seen
    };
    let (acknowledged, seen) = tokio::join!(join_all(nodes.iter().cycle().take(12).map(write)), tail);
    let mut acknowledged = acknowledged.concat();
    acknowledged.sort();
    assert_eq!(acknowledged, Vec::from_iter(1..=300));
    assert_eq!(seen, acknowledged);
}

async fn queued_appends_share_a_commit(engine: Engine) {
    let storage = Storage::new(engine).await;
    let log = storage.log().await;
    let commits = async || match engine {
        Engine::Postgres => storage.number("SELECT count(DISTINCT CAST(xmin AS TEXT)) FROM events").await as usize,
        // In the write-ahead log, only the last frame of a commit states the database's size.
        Engine::Sqlite => {
            let wal = std::fs::read(storage.folder().join("beeuni.db-wal")).unwrap();
            let page = u32::from_be_bytes(wal[8..12].try_into().unwrap()) as usize;
            wal[32..].chunks(24 + page).filter(|frame| frame[4..8] != [0; 4]).count()
        }
    };
    let before = commits().await;
    let appends = join_all((0..100).map(|_| activity(Append::unfenced()))).await;
    assert!(join_all(appends.into_iter().map(|append| log.append(append))).await.iter().all(Result::is_ok));
    assert!((1..=4).contains(&(commits().await - before)));
    assert_eq!(log.head().await, Ok(100));
}

async fn an_append_behind_a_control_event_is_stale(engine: Engine) {
    let storage = Storage::new(engine).await;
    let (here, there) = (storage.log().await, storage.log().await);
    assert_eq!(here.append(activity(Append::decided_at(0)).await).await, Ok(1));
    assert_eq!(there.append(control(0).await).await, Ok(2));
    assert_eq!(here.append(activity(Append::decided_at(0)).await).await, Err(StoreError::Stale));
    assert_eq!(here.append(activity(Append::decided_at(2)).await).await, Ok(3), "activity fences nothing");
    assert_eq!(there.append(activity(Append::unfenced()).await).await, Ok(4));

    let racing = join_all((0..10).map(|_| control(2))).await;
    let results =
        join_all(racing.into_iter().zip([&here, &there].into_iter().cycle()).map(|(append, log)| log.append(append)))
            .await;
    assert_eq!(results.iter().filter(|result| **result == Err(StoreError::Stale)).count(), 9, "{results:?}");
    assert_eq!(positions(&read_all(&here, Rows::Control).await.unwrap()), [2, 5]);
}

async fn a_conflict_fails_only_its_own_append(engine: Engine) {
    let storage = Storage::new(engine).await;
    let (log, contested, secret) = (storage.log().await, new_id(), new_id());
    let mut appends = join_all((0..20).map(|_| activity(Append::unfenced()))).await;
    for index in [3, 11] {
        appends[index] = with(Append::unfenced(), &mut Loaded::<Attempt>::new(contested), None).await;
    }
    appends[11].put_secret(log.keys(), secret, &"never stored".into());
    let results = join_all(appends.into_iter().map(|append| log.append(append))).await;
    let failed: Vec<_> =
        results.iter().enumerate().filter_map(|(index, result)| Some((index, result.clone().err()?))).collect();
    assert_eq!(failed, [(11, StoreError::Conflict)]);
    assert_eq!(positions(&read_all(&log, Rows::All).await.unwrap()), Vec::from_iter(1..=19));
    assert_eq!(storage.number("SELECT count(*) FROM vault").await, 0, "a failed append leaves nothing");
}

async fn rows_cannot_be_changed_unnoticed(engine: Engine) {
    let edits = [
        ("UPDATE events SET payload = (SELECT payload FROM events WHERE position = 1) WHERE position = 3", 3),
        ("UPDATE events SET metadata = (SELECT metadata FROM events WHERE position = 2) WHERE position = 3", 3),
        ("UPDATE events SET event_type = 'other' WHERE position = 3", 3),
        ("UPDATE events SET sequence = 2 WHERE position = 3", 3),
        ("DELETE FROM events WHERE position = 3", 4),
        ("DELETE FROM events WHERE position = 1", 2),
        ("DELETE FROM events WHERE position = 3; UPDATE events SET position = 3 WHERE position = 4", 3),
        ("INSERT INTO events SELECT 5, e.* FROM (SELECT {columns} FROM events WHERE position = 4) e", 5),
    ];
    let columns = match engine {
        Engine::Sqlite => "aggregate_type, aggregate_id, 2, event_type, event_version, payload, metadata",
        Engine::Postgres => "2, aggregate_type, aggregate_id, event_type, event_version, payload, metadata",
    };
    for (edit, found_at) in edits {
        let storage = Storage::new(engine).await;
        let log = storage.log().await;
        for seen in 0..4 {
            log.append(control(seen).await).await.unwrap();
        }
        assert!(storage.sql().await.execute("DELETE FROM events").await.is_err());
        storage.tamper(&edit.replace("{columns}", columns)).await;
        let damage = read_all(&log, Rows::All).await;
        assert!(
            matches!(damage, Err(StoreError::Damaged { position, .. }) if position == found_at),
            "{edit}: {damage:?}"
        );
    }
}

async fn a_secret_opens_only_in_its_own_row(engine: Engine) {
    use secrecy::ExposeSecret;
    let storage = Storage::new(engine).await;
    let log = storage.log().await;
    let [first, second] = [(); 2].map(|()| Profile {
        email: Email::parse("a@example.com").unwrap(),
        password: Some(new_id()),
        open_id: None,
    });
    let mut append = Append::unfenced();
    append.put_secret(log.keys(), first.password.unwrap(), &"first-secret-marker".into());
    append.put_secret(log.keys(), second.password.unwrap(), &"second-secret-marker".into());
    let blob = append.put_blob(log.keys(), b"a-blob-with-a-marker".to_vec());
    log.append(append).await.unwrap();
    assert_eq!(log.password_hash(&first).await.unwrap().unwrap().expose_secret(), "first-secret-marker");
    assert_eq!(log.blob(blob).await.unwrap(), b"a-blob-with-a-marker");
    assert!(!storage.holds("first-secret-marker").await && !storage.holds("a-blob-with-a-marker").await);

    storage
        .tamper(&format!(
            "UPDATE vault SET sealed = (SELECT sealed FROM vault WHERE id = '{}')",
            first.password.unwrap()
        ))
        .await;
    assert!(matches!(log.password_hash(&second).await, Err(StoreError::Unreadable(_))));
}

async fn sealed_text_opens_only_in_its_place_and_until_its_key_is_deleted(engine: Engine) {
    let storage = Storage::new(engine).await;
    let (log, other_node, call) = (storage.log().await, storage.log().await, new_id());
    let seal = async |now| log.sealer(now).await.unwrap().seal(call, Purpose::Arguments, "引数".into());
    let (today, again, tomorrow) = (seal(NOW).await, seal(NOW).await, seal(NOW + Duration::from_secs(86_400)).await);
    assert_ne!(today, again);
    assert_eq!(other_node.unseal(call, Purpose::Arguments, &today).await, Ok(Some("引数".into())));
    assert!(
        log.unseal(new_id(), Purpose::Arguments, &today).await.is_err()
            && log.unseal(call, Purpose::Note, &today).await.is_err()
    );

    storage.tamper(&format!("DELETE FROM vault WHERE id LIKE 'arguments/{}-%'", NOW.day())).await;
    assert_eq!(log.unseal(call, Purpose::Arguments, &today).await, Ok(None));
    assert_eq!(log.unseal(call, Purpose::Arguments, &tomorrow).await, Ok(Some("引数".into())));
}

async fn a_dead_nodes_calls_are_marked_unknown(engine: Engine) {
    let storage = Storage::new(engine).await;
    let (dead, survivor) = (storage.log().await, storage.log().await);
    let done = Outcome { result: Ending::Succeeded, status: Some(200), ms: 1 };
    let ((finished, flight), (lost, late), (running, _own)) =
        (start_call(&dead).await, start_call(&dead).await, start_call(&survivor).await);
    flight.finish(done, NOW).await.unwrap();
    dead.flush().await.unwrap();

    let [presence] = survivor.presences().await.unwrap()[..] else { panic!("one other node has calls in flight") };
    assert_eq!(survivor.recover(presence, NOW).await, Ok(1));
    let status = async |id| survivor.load::<PendingCall>(id).await.unwrap().state.status(NOW).unwrap();
    assert_eq!(
        [status(finished).await, status(lost).await, status(running).await],
        [Status::Succeeded, Status::OutcomeUnknown, Status::Running]
    );

    // The node was only cut off, and still knows what happened.
    late.finish(done, NOW).await.unwrap();
    dead.close().await;
    assert_eq!(status(lost).await, Status::Succeeded);
    assert_eq!(survivor.presences().await, Ok(vec![]));
}

async fn start_up_reads_no_ended_stream(engine: Engine) {
    let storage = Storage::new(engine).await;
    let (log, owner, mut token) = (storage.log().await, Actor::User(new_id()), Loaded::<Token>::new(new_id()));
    let grant = Grant {
        owner,
        kind: CredentialKind::PersonalAccessToken,
        name: "t".into(),
        hash: Digest::default(),
        scope: Scope::Full,
        expires_at: None,
    };
    log.append(control(0).await).await.unwrap();
    log.append(with(Append::decided_at(1), &mut token, TokenCommand::Issue { grant, now: NOW }).await).await.unwrap();
    log.append(activity(Append::unfenced()).await).await.unwrap();
    log.append(with(Append::decided_at(2), &mut token, TokenCommand::Revoke { owner }).await).await.unwrap();
    assert_eq!(positions(&read_all(&log, Rows::LiveControl).await.unwrap()), [1]);
    assert_eq!(positions(&read_all(&log, Rows::Control).await.unwrap()), [1, 2, 4]);
    assert_eq!(projections::Live::open(log).await.unwrap().read().model.position(), 4);
}

async fn a_log_that_went_backwards_is_not_written_to(engine: Engine) {
    let storage = Storage::new(engine).await;
    let log = storage.log().await;
    log.append(control(0).await).await.unwrap();
    log.append(control(1).await).await.unwrap();
    let (idle, live) = (storage.log().await, projections::Live::open(log.clone()).await.unwrap());
    storage.tamper("DELETE FROM events WHERE position = 2; DELETE FROM control_events WHERE position = 2").await;
    assert!(matches!(
        log.append(activity(Append::decided_at(2)).await).await,
        Err(StoreError::Damaged { position: 2, .. })
    ));
    assert!(matches!(
        idle.append(activity(Append::decided_at(2)).await).await,
        Err(StoreError::Damaged { position: 2, .. })
    ));
    let afresh = storage.log().await;
    for seen in [1, 2] {
        assert_eq!(afresh.append(control(seen).await).await, Ok(seen + 1), "a node that starts afresh can go on");
    }
    assert!(
        matches!(live.refresh().await, Err(StoreError::Damaged { position: 2, .. })),
        "the old model does not take the new events"
    );
}

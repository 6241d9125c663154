//! A fresh data folder and database, and an administrator's direct access to them.

use std::path::Path;

use sqlx::{AnyConnection, Connection, Executor};
use store::{Database, Location, Log, MasterKey};
use tempfile::TempDir;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Sqlite,
    Postgres,
}

pub struct Storage {
    folder: TempDir,
    pub database_url: Option<String>,
    pub key: String,
}

impl Storage {
    pub async fn new(engine: Engine) -> Self {
        sqlx::any::install_default_drivers();
        let mut database_url = None;
        if engine == Engine::Postgres {
            let server =
                std::env::var("TEST_POSTGRES").expect("scripts/with-postgres starts a server and sets TEST_POSTGRES");
            let name = format!("t{}", uuid::Uuid::now_v7().simple());
            let mut admin = AnyConnection::connect(&format!("{server}/postgres")).await.unwrap();
            admin.execute(&*format!("CREATE DATABASE {name}")).await.unwrap();
            database_url = Some(format!("{server}/{name}"));
        }
        let key = base64::Engine::encode(&base64::engine::general_purpose::STANDARD, store::random::<32>());
        Self { folder: TempDir::new().unwrap(), database_url, key }
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn location(&self) -> Location {
        match &self.database_url {
            Some(url) => Location::Postgres(url.as_str().into()),
            None => Location::Sqlite(self.folder().join("beeuni.db")),
        }
    }

    /// Opens the log in this process, as one more node.
    pub async fn log(&self) -> Log {
        Log::open(Database::connect(&self.location()).await.unwrap(), &MasterKey::parse(&self.key).unwrap())
            .await
            .unwrap()
    }

    pub async fn sql(&self) -> AnyConnection {
        let sqlite = format!("sqlite://{}", self.folder().join("beeuni.db").display());
        AnyConnection::connect(self.database_url.as_ref().unwrap_or(&sqlite)).await.unwrap()
    }

    pub async fn number(&self, query: &str) -> i64 {
        sqlx::query_scalar(query).fetch_one(&mut self.sql().await).await.unwrap()
    }

    /// Does what someone with the database, but without the master key, can do.
    pub async fn tamper(&self, statement: &str) {
        let unguard = match self.database_url {
            Some(_) => "SET session_replication_role = replica",
            None => "DROP TRIGGER IF EXISTS events_are_never_updated; DROP TRIGGER IF EXISTS events_are_never_deleted",
        };
        self.sql().await.execute(&*format!("{unguard}; {statement}")).await.unwrap();
    }

    /// Whether the text is anywhere in the folder or the database: plain, in hex, or inside base64.
    pub async fn holds(&self, text: &str) -> bool {
        use base64::Engine;
        use base64::engine::general_purpose::{STANDARD, URL_SAFE};
        let files =
            std::fs::read_dir(self.folder()).unwrap().filter_map(|entry| std::fs::read(entry.unwrap().path()).ok());
        let mut stored: Vec<u8> = files.flatten().collect();
        if self.database_url.is_some() {
            let mut sql = self.sql().await;
            let tables = "SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = 'public'";
            for table in sqlx::query_scalar::<_, String>(tables).fetch_all(&mut sql).await.unwrap() {
                let rows = format!("SELECT CAST(t AS TEXT) FROM {table} t");
                stored
                    .extend(sqlx::query_scalar::<_, String>(&rows).fetch_all(&mut sql).await.unwrap().concat().bytes());
            }
        }
        let mut forms = vec![text.to_owned(), text.bytes().map(|byte| format!("{byte:02x}")).collect()];
        for (skip, alphabet) in (0..3).flat_map(|skip| [(skip, STANDARD), (skip, URL_SAFE)]) {
            let encoded = alphabet.encode(&text.as_bytes()[skip..]);
            forms.push(encoded[..encoded.len() - 4].to_owned());
        }
        forms.iter().any(|form| memchr::memmem::find(&stored, form.as_bytes()).is_some())
    }
}

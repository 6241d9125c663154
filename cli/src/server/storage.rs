//! Where the log and the master key are.

use std::fs::{DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use secrecy::{ExposeSecret, SecretString};
use store::{Database, Location, Log, MasterKey};

use crate::input;

const KEY_VARIABLE: &str = "BEEUNI_MASTER_KEY";

#[derive(Args)]
pub struct Storage {
    /// The folder for the SQLite log, and for master.key unless BEEUNI_MASTER_KEY is set
    #[arg(long, env = "BEEUNI_DATA_DIR", default_value = "beeuni-data", value_name = "DIR")]
    data_dir: PathBuf,
    /// Keep the log in PostgreSQL
    #[arg(long, env = "BEEUNI_DATABASE_URL", value_name = "URL", hide_env_values = true)]
    database_url: Option<SecretString>,
}

impl Storage {
    pub async fn open(&self) -> Result<Log> {
        let location = match &self.database_url {
            Some(url)
                if ["postgres://", "postgresql://"].iter().any(|scheme| url.expose_secret().starts_with(scheme)) =>
            {
                Location::Postgres(url.clone())
            }
            Some(_) => bail!("--database-url must start with postgres://; leave it out for SQLite"),
            None => Location::Sqlite(self.folder()?.join("beeuni.db")),
        };
        let database = Database::connect(&location).await?;
        let key = self.master_key(database.has_key().await?)?;
        Ok(Log::open(database, &key).await?)
    }

    fn folder(&self) -> Result<&Path> {
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&self.data_dir);
        made.with_context(|| format!("cannot create {}", self.data_dir.display()))?;
        Ok(&self.data_dir)
    }

    fn master_key(&self, log_has_key: bool) -> Result<MasterKey> {
        let parse = |text: &str, source: &dyn std::fmt::Display| {
            MasterKey::parse(text).with_context(|| {
                format!("the master key in {source} must be 32 bytes in base64, as from `openssl rand -base64 32`")
            })
        };
        if let Some(text) = std::env::var_os(KEY_VARIABLE) {
            return parse(&text.to_string_lossy(), &KEY_VARIABLE);
        }
        let path = self.data_dir.join("master.key");
        if !path.exists() {
            if log_has_key {
                bail!(
                    "this log needs its master key, but {KEY_VARIABLE} is not set and {} does not exist",
                    path.display()
                );
            }
            self.create_key(&path).with_context(|| format!("cannot write the master key to {}", path.display()))?;
        }
        parse(&input::text_file(&path)?, &path.display())
    }

    /// The file appears whole, with mode 0600, and is on disk before the log depends on it. A racing process's key stays.
    fn create_key(&self, path: &Path) -> Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(self.folder()?)?;
        writeln!(file, "{}", MasterKey::generate().to_base64().expose_secret())?;
        file.as_file().sync_all()?;
        match file.persist_noclobber(path) {
            Err(failure) if failure.error.kind() != std::io::ErrorKind::AlreadyExists => Err(failure.error.into()),
            _ => Ok(File::open(&self.data_dir)?.sync_all()?),
        }
    }
}

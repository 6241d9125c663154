//! A running gateway with one owner and one project, and a sample CRM to call.

use serde_json::{Value, json};

use crate::{Client, Engine, Finished, Reply, Server, Storage, Upstream, text};

pub const EMAIL: &str = "owner@example.com";
pub const PASSWORD: &str = "a long enough password";
pub const SECRET: &str = "sk-live-7Qx2Vn9LbT4e";

pub struct App {
    pub server: Server,
    pub storage: Storage,
    pub upstream: Upstream,
    /// The owner's personal token, and a client that sends it.
    pub token: String,
    pub api: Client,
    pub organisation: String,
    pub project: String,
    pub user: String,
}

/// An OpenAPI operation.
pub fn operation(id: &str, parameters: Value, body: Option<(&str, Value)>) -> Value {
    let mut operation =
        json!({"operationId": id, "parameters": parameters, "responses": {"200": {"description": "ok"}}});
    if let Some((media_type, schema)) = body {
        operation["requestBody"] = json!({"required": true, "content": {media_type: {"schema": schema}}});
    }
    operation
}

impl App {
    pub const FLAGS: [&str; 2] = ["--allow-private", "127.0.0.0/8"];

    pub async fn start(engine: Engine) -> Self {
        Self::on(Storage::new(engine).await).await
    }

    pub async fn on(storage: Storage) -> Self {
        let bootstrap = ["bootstrap", "--email", EMAIL, "--password-stdin", "--json"];
        let made = Finished::run(&mut storage.command(&bootstrap), PASSWORD).await.exits(0).json();
        let server =
            Server::start(storage.command(&["serve", "--listen", "127.0.0.1:0"]).args(Self::FLAGS), storage.folder())
                .await;
        let (token, upstream) = (text(&made["token"]), Upstream::start().await);
        let id = json!([{"name": "id", "in": "path", "required": true, "schema": {"type": "string"}}]);
        let mut paths = json!({
            "/contacts/{id}": {"get": operation("GetContact", id.clone(), None), "delete": operation("DeleteContact", id, None)},
            "/emails": {"post": operation("SendEmail", json!([]), Some(("application/json", json!({"type": "object"}))))},
        });
        paths["/emails"]["post"]["summary"] = "Send an email".into();
        upstream
            .serve("/crm.json", json!({"openapi": "3.0.3", "servers": [{"url": "/v2"}], "paths": paths}).to_string());
        let [organisation, project, user] = ["account_id", "project_id", "user_id"].map(|key| text(&made[key]));
        Self {
            api: Client::new(&server.origin).bearer(&token),
            server,
            storage,
            upstream,
            token,
            organisation,
            project,
            user,
        }
    }

    /// With the CRM declared under these further fields, and one shared account.
    pub async fn with_crm(engine: Engine, fields: Value) -> Self {
        let app = Self::start(engine).await;
        app.apply(json!({"connectors": [app.crm(fields)]})).await;
        app.connect("crm", "Shared", SECRET).await;
        app
    }

    /// Starts the server again at the same address. It must have been stopped or killed.
    pub async fn resume(&mut self, flags: &[&str], env: &[(&str, &str)]) {
        let mut command =
            self.storage.command(&["serve", "--listen", self.server.origin.trim_start_matches("http://")]);
        self.server = Server::start(command.args(flags).envs(env.iter().copied()), self.storage.folder()).await;
    }

    /// Another process on the same log.
    pub async fn second_node(&self) -> Server {
        let mut command =
            self.storage.command(&["serve", "--listen", "127.0.0.1:0", "--public-url", &self.server.origin]);
        Server::start(command.args(Self::FLAGS), self.storage.folder()).await
    }

    pub fn anyone(&self) -> Client {
        Client::new(&self.server.origin)
    }

    pub async fn browser(&self) -> Client {
        self.anyone()
            .browser(&self.anyone().post("/v1/auth/login", json!({"email": EMAIL, "password": PASSWORD})).await)
    }

    /// A token of the owner's that can only find and call connectors.
    pub async fn agent_token(&self) -> String {
        text(
            &self.api.post("/v1/accounts/tokens", json!({"name": "agent", "scope": "connector:execute"})).await.ok()["token"],
        )
    }

    /// A path under the project.
    pub fn p(&self, rest: &str) -> String {
        format!("/v1/projects/{}{rest}", self.project)
    }

    /// A path under the project's connectors.
    pub fn c(&self, rest: &str) -> String {
        format!("/v1/connectors/projects/{}{rest}", self.project)
    }

    /// A path under the organisation.
    pub fn a(&self, rest: &str) -> String {
        format!("/v1/accounts/{}{rest}", self.organisation)
    }

    pub fn crm(&self, fields: Value) -> Value {
        let spec = format!("{}/crm.json", self.upstream.origin);
        merged(
            json!({"slug": "crm", "name": "Example CRM", "provider": "openapi", "spec": spec, "auth": {"type": "bearer"}}),
            fields,
        )
    }

    /// Returns the connectors.
    pub async fn apply(&self, manifest: Value) -> Value {
        self.api.put(&self.p("/manifest"), manifest).await.ok()["connectors"].take()
    }

    /// Declares the connector `api` from a description, and returns it.
    pub async fn import(&self, description: Value, fields: Value) -> Value {
        let spec = self.upstream.serve("/api.json", merged(json!({"openapi": "3.0.3"}), description).to_string());
        self.apply(json!({"connectors": [merged(json!({"slug": "api", "provider": "openapi", "spec": spec}), fields)]}))
            .await[0]
            .take()
    }

    /// Adds a shared account, and returns its id.
    pub async fn connect(&self, connector: &str, label: &str, value: &str) -> String {
        let body =
            json!({"connector": connector, "owner_type": "project", "label": label, "credential": {"value": value}});
        text(&self.api.post(&self.p("/connections"), body).await.ok()["connection_id"])
    }

    pub async fn call(&self, tool: &str, args: Value) -> Reply {
        self.call_as(&self.api, tool, args, json!({})).await
    }

    pub async fn call_as(&self, who: &Client, tool: &str, args: Value, fields: Value) -> Reply {
        let (connector, action) = tool.split_once('.').unwrap();
        who.post(&self.c("/call"), merged(json!({"connector": connector, "action": action, "args": args}), fields))
            .await
    }

    pub async fn get_contact(&self, id: &str) -> Reply {
        self.call("crm.get_contact", json!({"id": id})).await
    }

    pub async fn status(&self, execution_id: &str) -> String {
        text(&self.api.get(&self.p(&format!("/calls/{execution_id}"))).await.ok()["status"])
    }

    /// Every record whose code matches.
    pub async fn audit(&self, code: &str) -> Value {
        let (mut events, mut cursor) = (Vec::new(), json!("0"));
        while let Some(after) = cursor.as_str() {
            let mut page = self.api.get(&self.a(&format!("/audit?limit=1000&code={code}&cursor={after}"))).await.ok();
            events.append(page["events"].as_array_mut().unwrap());
            cursor = page["next_cursor"].take();
        }
        events.into()
    }

    /// Runs the command line as the owner.
    pub async fn cli(&self, words: &[&str], stdin: &str) -> Finished {
        Finished::run(
            self.storage.command(words).env("BEEUNI_HOST", &self.server.origin).env("BEEUNI_TOKEN", &self.token),
            stdin,
        )
        .await
    }
}

fn merged(mut base: Value, mut fields: Value) -> Value {
    base.as_object_mut().unwrap().append(fields.as_object_mut().unwrap());
    base
}

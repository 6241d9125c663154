//! More people, their roles, accounts and sessions.

use serde_json::{Value, json};

use crate::{App, Client, PASSWORD, Reply, text};

pub struct Person {
    pub id: String,
    pub email: String,
    pub browser: Client,
    /// A full personal token, and a client that sends it.
    pub token: String,
    pub api: Client,
}

/// A principal as requests name it.
pub fn principal(kind: &str, id: &str) -> Value {
    json!({"principal_type": kind, "principal_id": id})
}

impl App {
    /// Returns the invite's token.
    pub async fn invite(&self, email: &str, role: &str) -> String {
        text(&self.api.post(&self.a("/invites"), json!({"email": email, "role": role})).await.ok()["token"])
    }

    /// A new member of the organisation, who is in no project.
    pub async fn person(&self, name: &str) -> Person {
        let email = format!("{name}@example.com");
        let acceptance = json!({"token": self.invite(&email, "member").await, "password": PASSWORD});
        let browser = self.anyone().browser(&self.anyone().post("/v1/auth/accept-invite", acceptance).await);
        let token = text(&browser.post("/v1/accounts/tokens", json!({"name": "own"})).await.ok()["token"]);
        Person {
            id: text(&browser.get("/v1/me").await.ok()["principal_id"]),
            email,
            api: browser.bearer(&token),
            token,
            browser,
        }
    }

    /// A new person with this role in the project.
    pub async fn colleague(&self, name: &str, role: &str) -> Person {
        let person = self.person(name).await;
        self.assign(("user", &person.id), role, None).await.ok();
        person
    }

    /// Returns its id, and a client with its token.
    pub async fn service_account(&self, name: &str) -> (String, Client) {
        let made = self.api.post(&self.a("/service-accounts"), json!({"name": name})).await.ok();
        (text(&made["service_account_id"]), self.api.bearer(&text(&made["token"])))
    }

    pub async fn group(&self, name: &str, members: &[&Person]) -> String {
        let group = text(&self.api.post(&self.a("/groups"), json!({"name": name})).await.ok()["group_id"]);
        for member in members {
            self.api.raw("PUT", &self.a(&format!("/groups/{group}/members/{}", member.id)), "").await.ok();
        }
        group
    }

    /// On the project, or on the object of this type and id.
    pub async fn assign(&self, (kind, id): (&str, &str), role: &str, object: Option<(&str, &str)>) -> Reply {
        let (object_type, object_id) = object.unzip();
        let assignment = json!({
            "principal_type": kind, "principal_id": id, "role_key": role,
            "scope_type": "project", "scope_id": self.project, "object_type": object_type, "object_id": object_id,
        });
        self.api.post(&self.a("/iam/assignments"), assignment).await
    }

    /// Those of the project, its connectors and its accounts.
    pub async fn assignments(&self) -> Vec<Value> {
        let mut list = self.api.get(&self.a(&format!("/iam/assignments?scope_id={}", self.project))).await.ok();
        serde_json::from_value(list["assignments"].take()).unwrap()
    }

    pub async fn revoke(&self, assignment: &Value) -> Reply {
        self.api.delete(&self.a(&format!("/iam/assignments/{}", text(&assignment["assignment_id"])))).await
    }

    /// An account of the CRM whose key is `key-of-<label>`. Without an audience it is private; an empty one is everyone.
    pub async fn add_account(&self, who: &Client, label: &str, audience: Option<&[Value]>) -> Reply {
        let account = json!({
            "connector": "crm", "label": label, "credential": {"value": format!("key-of-{label}")},
            "owner_type": if audience.is_some() { "project" } else { "member" }, "principals": audience,
        });
        who.post(&self.p("/connections"), account).await
    }

    /// Returns the reply, and a client with the session's token.
    pub async fn session(&self, who: &Client, terms: Value) -> (Value, Client) {
        let started = who.post(&self.p("/sessions"), terms).await.ok();
        let client = who.bearer(&text(&started["token"]));
        (started, client)
    }

    /// Calls the CRM. Returns the label in the key that reached it, or the reason why nothing did.
    pub async fn reach(&self, who: &Client, account: Option<&str>) -> Result<String, String> {
        let before = self.upstream.count();
        let reply = self.call_as(who, "crm.get_contact", json!({"id": "1"}), json!({"account": account})).await;
        assert_eq!(self.upstream.count() - before, usize::from(reply.status == 200), "{reply:?}");
        if reply.status == 200 {
            return Ok(self.upstream.last().header("authorization").unwrap().replace("Bearer key-of-", ""));
        }
        let body = reply.is(reply.status);
        Err(text(body.get("reason").unwrap_or(&body["error"])))
    }
}

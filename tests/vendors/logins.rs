//! A sealed call keeps the user's login working, and the bill says which one pays.

use std::fs;

use evals::runner::Cli;
use serde_json::json;

use crate::for_each_cli;
use crate::server::{Answer, ModelServer};
use crate::support::{NO_FINDINGS, assert_holds};
use crate::user::{KEY, User};

/// An unsigned token that expired in 1970, of a made-up ChatGPT account.
const EXPIRED: &str = "eyJhbGciOiJub25lIn0.eyJleHAiOjEsImVtYWlsIjoiYUBleGFtcGxlLmludmFsaWQiLCJodHRwczovL2FwaS5vcGVuYWkuY29tL2F1dGgiOnsiY2hhdGdwdF9wbGFuX3R5cGUiOiJwbHVzIiwiY2hhdGdwdF9hY2NvdW50X2lkIjoiYWNjIn19.x";

fn logged_out(cli: Cli) -> (ModelServer, User) {
    let server = ModelServer::start(|_, _| Answer::text(NO_FINDINGS));
    let user = User::logged_out(cli, &server);
    (server, user)
}

#[track_caller]
fn assert_last_paid_with(server: &ModelServer, credential: &str) {
    assert_holds(&server.requests().last().unwrap().head, credential);
}

for_each_cli!(no_login_is_refused_before_any_prompt_is_sent);
fn no_login_is_refused_before_any_prompt_is_sent(cli: Cli) {
    let (server, user) = logged_out(cli);
    user.run(&[]).exits(2).says("is not logged in; run");
    assert!(server.requests().is_empty());
}

#[test]
#[ignore = "needs the real CLIs: run .ci/contract"]
fn a_claude_subscription_pays_unless_a_key_is_exported() {
    let (server, mut user) = logged_out(Cli::Claude);
    let login = json!({
        "accessToken": "stored-access",
        "refreshToken": "stored-refresh",
        "expiresAt": 4_000_000_000_000_u64,
        "scopes": ["user:inference", "user:profile"], "subscriptionType": "max",
    });
    user.write("home/.claude/.credentials.json", json!({ "claudeAiOauth": login }).to_string());
    user.run(&[]).ok().says("your Claude subscription (max)");
    assert_last_paid_with(&server, "Bearer stored-access");

    user.export("ANTHROPIC_API_KEY", KEY);
    user.run(&["--again"]).ok().says("the API key in ANTHROPIC_API_KEY");
    assert_last_paid_with(&server, KEY);
}

#[test]
#[ignore = "needs the real CLIs: run .ci/contract"]
fn a_gateway_and_a_key_helper_in_claudes_settings_are_honoured() {
    let (_, user) = logged_out(Cli::Claude);
    let gateway = ModelServer::start(|_, _| Answer::text(NO_FINDINGS));
    let url = gateway.url.replace("://", "://me:hunter2@");
    let settings =
        json!({ "apiKeyHelper": "echo helper-key", "env": { "ANTHROPIC_BASE_URL": url } });
    user.write("home/.claude/settings.json", settings.to_string());
    let run = user.run(&[]).ok().says("apiKeyHelper").says(&gateway.url.replace("://", "://***@"));
    assert!(!format!("{run:?}").contains("hunter2"));
    assert_last_paid_with(&gateway, "helper-key");
}

#[test]
#[ignore = "needs the real CLIs: run .ci/contract"]
fn an_expired_chatgpt_login_is_refreshed_once_and_the_user_keeps_the_new_token() {
    let (server, user) = logged_out(Cli::Codex);
    let tokens = json!({
        "id_token": EXPIRED,
        "access_token": EXPIRED,
        "refresh_token": "once",
        "account_id": "acc",
    });
    let login =
        json!({ "auth_mode": "chatgpt", "tokens": tokens, "last_refresh": "2020-01-01T00:00:00Z" });
    let login = user.write("home/.codex/auth.json", login.to_string());
    user.run(&[]).ok().says("your ChatGPT subscription").says("one tiny call first");
    assert_eq!((server.refreshes(), server.requests().len()), (1, 7));
    assert_last_paid_with(&server, "Bearer fresh-access");
    assert_holds(&fs::read_to_string(login).unwrap(), "fresh-refresh");
    assert_eq!(fs::read_dir(user.path("tmp")).unwrap().count(), 0);
}

#[test]
#[ignore = "needs the real CLIs: run .ci/contract"]
fn codex_takes_openai_api_key_only_when_it_has_no_login_of_its_own() {
    let (server, mut user) = logged_out(Cli::Codex);
    user.export("OPENAI_API_KEY", KEY);
    user.run(&[]).ok().says("the API key in OPENAI_API_KEY");
    assert_last_paid_with(&server, KEY);

    user.write("home/.codex/auth.json", json!({ "OPENAI_API_KEY": "stored-key" }).to_string());
    user.run(&["--again"]).ok().says("the API key that codex has stored");
    assert_last_paid_with(&server, "stored-key");
}

#[test]
#[ignore = "needs the real CLIs: run .ci/contract"]
fn a_codex_setup_that_cannot_be_sealed_is_refused_with_the_remedy() {
    let (server, mut user) = logged_out(Cli::Codex);
    user.write("home/.codex/config.toml", "cli_auth_credentials_store = 'keyring'\n");
    user.run(&[]).exits(2).says("cli_auth_credentials_store = \"file\"");

    user.export("CODEX_API_KEY", KEY);
    user.export("OPENAI_BASE_URL", "");
    user.write("home/.codex/config.toml", "model_provider = \"company\"\n");
    user.run(&[]).exits(2).says("export its address as OPENAI_BASE_URL");
    assert!(server.requests().is_empty());
}

#[test]
#[ignore = "needs the real CLIs: run .ci/contract"]
fn copilot_stands_in_for_a_missing_cli_with_its_stored_login() {
    let (server, user) = logged_out(Cli::Copilot);
    let account = json!({ "host": "https://github.com", "login": "someone" });
    let tokens = json!({ "https://github.com:someone": { "token": KEY } });
    let config =
        json!({ "loggedInUsers": [account], "lastLoggedInUser": account, "authTokens": tokens });
    let config = format!("// Managed automatically.\n{config:#}");
    let path = user.write("home/.copilot/config.json", &config);
    let run =
        user.run(&[]).ok().says("standing in for codex").says("subscription of someone").json();
    assert_eq!(run["cost"]["premium_requests"], 6.0);
    assert_last_paid_with(&server, KEY);
    assert_eq!(fs::read_to_string(path).unwrap(), config);
}

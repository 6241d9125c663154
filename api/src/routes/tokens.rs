//! Personal tokens.

use axum::extract::State;
use commands::{Gateway, IssuedToken, NewToken};
use domain::TokenId;
use projections::people::TokenList;

use crate::extract::{Auth, JsonBody, Path};
use crate::reply::{Created, Done, Json, Made, NoContent, Reply};

/// Make a personal token
#[utoipa::path(post, path = "/v1/accounts/tokens", request_body = NewToken, responses((status = 201, description = "The token", body = IssuedToken)))]
pub(super) async fn create_token(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    JsonBody(request): JsonBody<NewToken>,
) -> Made<IssuedToken> {
    Ok(Created(gateway.create_token(&caller, request).await?))
}

/// List the caller's personal tokens
#[utoipa::path(get, path = "/v1/accounts/tokens", responses((status = 200, description = "Oldest first", body = TokenList)))]
pub(super) async fn list_tokens(State(gateway): State<Gateway>, Auth(caller): Auth) -> Reply<TokenList> {
    Ok(Json(gateway.tokens(&caller).await?))
}

/// Revoke a personal token
#[utoipa::path(delete, path = "/v1/accounts/tokens/{tokenId}", params(("tokenId" = TokenId, Path)), responses((status = 204, description = "Revoked")))]
pub(super) async fn revoke_token(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(token): Path<TokenId>,
) -> Done {
    Ok(NoContent(gateway.revoke_token(&caller, token).await?))
}

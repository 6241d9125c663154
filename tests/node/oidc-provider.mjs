// Runs a certified OpenID provider for one client. Takes its redirect URI. Its sign-in page accepts any name.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const server = createServer().listen(0, "127.0.0.1", () => {
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const provider = new Provider(issuer, {
    clients: [{ client_id: "beeuni", client_secret: "a secret: of+the/client", redirect_uris: [process.argv[2]] }],
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false } },
    claims: { openid: ["sub"], email: ["email", "email_verified"] },
    // Everyone claims the owner's address, which must count for nothing.
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, email: "owner@example.com", email_verified: true }) }),
  });
  const protocol = provider.callback();
  server.on("request", async (request, response) => {
    if (!request.url.startsWith("/interaction/")) return protocol(request, response);
    if (request.method === "GET") {
      response.setHeader("Content-Type", "text/html");
      return response.end("<form method=post><label>Name <input name=name></label><button>Continue</button></form>");
    }
    const accountId = new URLSearchParams(await text(request)).get("name");
    const grant = new provider.Grant({ accountId, clientId: "beeuni" });
    grant.addOIDCScope("openid email");
    await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
  });
  console.log(issuer);
});

// A real OpenID provider with dynamic registration, PKCE and JWT access tokens.

import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider, { errors } from "oidc-provider";

/** Serves tokens for `resource`. `scopesOf` maps each account to the scopes that it may have. */
export async function startIssuer(resource, scopesOf) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const scopes = [...new Set(Object.values(scopesOf).flat())];
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const provider = new Provider(url, {
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    cookies: { keys: [randomUUID()] },
    scopes: ["offline_access", ...scopes],
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo(_, asked) {
          if (asked !== resource) throw new errors.InvalidTarget();
          return { scope: scopes.join(" "), accessTokenFormat: "jwt" };
        },
      },
    },
  });

  // Stands in for the pages on which a person signs in and consents.
  async function signIn(request, response) {
    const { params } = await provider.interactionDetails(request, response);
    const accountId = params.login_hint;
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    for (const scope of params.scope.split(" ")) {
      grant.rejectOIDCScope(scope);
      if (scopesOf[accountId].includes(scope)) grant.addResourceScope(resource, scope);
      else grant.rejectResourceScope(resource, scope);
    }
    const outcome = { login: { accountId }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, outcome);
  }

  const others = provider.callback();
  server.on("request", (request, response) =>
    (request.url.startsWith("/interaction/") ? signIn : others)(request, response),
  );
  return url;
}

/** Follows a sign-in link as `account`'s browser would, and gives the query of the last redirect. */
export async function browse(link, account, callback) {
  const cookies = new Map();
  let url = new URL(link);
  url.searchParams.set("login_hint", account);
  while (!url.href.startsWith(callback)) {
    const headers = { cookie: [...cookies.values()].join("; ") };
    const reply = await fetch(url, { redirect: "manual", headers });
    for (const line of reply.headers.getSetCookie()) cookies.set(line.split("=")[0], line.split(";")[0]);
    if (!reply.headers.has("location")) throw new Error(`${url}: ${await reply.text()}`);
    url = new URL(reply.headers.get("location"), url);
  }
  return url.searchParams;
}

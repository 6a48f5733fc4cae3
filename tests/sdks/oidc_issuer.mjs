// The certified OpenID Connect provider `oidc-provider`, on loopback: node oidc_issuer.mjs NODE_MODULES PORT
import { generateKeyPairSync } from "node:crypto";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [modules, port] = process.argv.slice(2);
const { default: Provider } = await import(pathToFileURL(createRequire(`${modules}/`).resolve("oidc-provider")));

const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
const machine = { grant_types: ["client_credentials"], response_types: [], redirect_uris: [] };
const store = { app_metadata: { store: "2" } };

const provider = new Provider(`http://127.0.0.1:${port}`, {
  jwks: { keys: [key] },
  cookies: { keys: ["only for tests"] },
  clients: [
    { client_id: "agent", client_secret: "agent-secret", ...machine },
    { client_id: "tool:box", client_secret: "a secret+with&marks%", ...machine },
    { client_id: "web", client_secret: "web-secret", redirect_uris: ["http://127.0.0.1/back"] },
  ],
  claims: { openid: ["sub", "app_metadata"] },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...store }) }),
  extraTokenClaims: () => store,
  features: {
    clientCredentials: { enabled: true },
    introspection: { enabled: true, allowedPolicy: () => true },
    revocation: { enabled: true },
    resourceIndicators: {
      // The resource urn:opaque:shop gets opaque tokens for the audience "shop", and urn:jwt:shop gets JWTs.
      getResourceServerInfo(_, resource) {
        const [, accessTokenFormat, audience] = resource.split(":");
        return { scope: "read write", audience, accessTokenFormat };
      },
    },
  },
});

if (process.env.ONLY_RFC_8414) {
  provider.use((context, next) => (context.path.endsWith("openid-configuration") ? undefined : next()));
}
provider.listen(Number(port), "127.0.0.1");

// oidc-provider on a loopback port, set to accept each refresh token once and to revoke the grant at a second use.
// POST /log-in stands in for a person: it makes a grant, and answers with its first refresh token.
// It prints "ready", and then "issued REFRESH_TOKEN" or "revoked" for each such event.
//
// usage: node rotating_server.js PORT ACCESS_TOKEN_SECONDS
'use strict';

const { generateKeyPairSync } = require('node:crypto');
const { setTimeout: sleep } = require('node:timers/promises');

const REPLY_DELAY_MS = 50;
const GRANT_SECONDS = 86400;

function configuration(lifetime) {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  return {
    clients: [{
      client_id: 'books',
      client_secret: 'secret',
      grant_types: ['authorization_code', 'refresh_token'],
      redirect_uris: ['https://books.example/back'],
    }],
    rotateRefreshToken: true,
    findAccount: (context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    ttl: { AccessToken: lifetime, RefreshToken: GRANT_SECONDS, Grant: GRANT_SECONDS },
    jwks: { keys: [privateKey.export({ format: 'jwk' })] },
    cookies: { keys: ['secret'] },
    features: { devInteractions: { enabled: false } },
  };
}

async function logIn(provider) {
  const grant = new provider.Grant({ accountId: 'acme', clientId: 'books' });
  grant.addOIDCScope('offline_access');
  const grantId = await grant.save();
  const client = await provider.Client.find('books');
  const token = { accountId: 'acme', client, grantId, gty: 'authorization_code', scope: 'offline_access' };
  return new provider.RefreshToken(token).save();
}

async function main(port, lifetime) {
  // An ES module, which `import` would not look for in NODE_PATH.
  const { default: Provider } = await import(require.resolve('oidc-provider'));
  const provider = new Provider(`http://127.0.0.1:${port}`, configuration(Number(lifetime)));
  provider.use(async (context, next) => {
    if (context.path === '/log-in') {
      context.body = await logIn(provider);
      return;
    }
    await next();
    await sleep(REPLY_DELAY_MS);
  });
  provider.on('grant.success', (context) => console.log(`issued ${context.body.refresh_token}`));
  provider.on('grant.revoked', () => console.log('revoked'));
  provider.listen(Number(port), '127.0.0.1', () => console.log('ready'));
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error);
  process.exit(1);
});

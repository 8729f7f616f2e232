// A real OAuth 2 server, oidc-provider, on a loopback port. It prints "ready", and then the grant type of each token
// that it issues. Its endpoints are /token and /token/introspection.
//
// usage: node oauth2_server.js PORT SECRET
'use strict';

const { generateKeyPairSync } = require('node:crypto');

const RESOURCES = ['https://orders.example', 'https://billing.example'];

// By id, with how each differs from the usual one.
const CLIENTS = {
  'in-header': {},
  'in-body': { token_endpoint_auth_method: 'client_secret_post' },
  'no-grant': { grant_types: [] },
};

function configuration(secret, errors) {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  return {
    clients: Object.entries(CLIENTS).map(([id, differences]) => ({
      client_id: id,
      client_secret: secret,
      grant_types: ['client_credentials'],
      response_types: [],
      redirect_uris: [],
      scope: 'read',
      ...differences,
    })),
    // offline_access turns on the refresh token grant, for any client that lists it.
    scopes: ['read', 'write', 'offline_access'],
    ttl: { ClientCredentials: 600 },
    jwks: { keys: [privateKey.export({ format: 'jwk' })] },
    cookies: { keys: [secret] },
    features: {
      clientCredentials: { enabled: true },
      devInteractions: { enabled: false },
      introspection: { enabled: true, allowedPolicy: () => true },
      resourceIndicators: {
        enabled: true,
        defaultResource: () => undefined,
        getResourceServerInfo(context, resource) {
          if (!RESOURCES.includes(resource)) throw new errors.InvalidTarget('no such resource');
          return { scope: 'read', audience: resource, accessTokenFormat: 'opaque' };
        },
      },
    },
  };
}

async function main(port, secret) {
  // An ES module, which `import` would not look for in NODE_PATH.
  const { default: Provider, errors } = await import(require.resolve('oidc-provider'));
  const provider = new Provider(`http://127.0.0.1:${port}`, configuration(secret, errors));
  provider.on('grant.success', (context) => console.log(context.oidc.params.grant_type));
  provider.listen(Number(port), '127.0.0.1', () => console.log('ready'));
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error);
  process.exit(1);
});

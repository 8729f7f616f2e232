// An application with co-wechat-api's own cache in memory, of which only the base URL and the secret are changed.
// It makes one API call for each SIGUSR2, and prints the token that the call ended with.
//
// usage: node moved_application.js BASE_URL APPID SECRET
'use strict';

const WechatApi = require('co-wechat-api');

const [url, appid, secret] = process.argv.slice(2);
const api = new WechatApi(appid, secret);
api.prefix = `${url}/cgi-bin/`;
api.setOpts({ timeout: 30000 });

async function call() {
  await api.request(`${api.prefix}echo?access_token=${(await api.ensureAccessToken()).accessToken}`, { dataType: 'json' });
  return (await api.ensureAccessToken()).accessToken;
}

process.on('SIGUSR2', () => call().then(console.log, (error) => console.log(`failed: ${error.message}`)));
setInterval(() => {}, 60000);
console.log('ready');

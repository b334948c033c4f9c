"""Where a leaked secret is revoked and made anew, by its label. A test holds that each has one."""

from __future__ import annotations

AWS_IAM = "AWS console, IAM, the user's Security credentials"
WHERE_ISSUED = "where it was issued, and then wherever it is used"

PLACES = {
    "SECRET": WHERE_ISSUED,
    "PASSWORD": "in the account or database that it opens, and then wherever it is used",
    "PRIVATE_KEY": "make a new key pair, and remove the old public key wherever it is trusted",
    "AGE_KEY": "make a new key with age-keygen, and encrypt again what the old one opens",
    "JWT": "end its session, or change the key that signed it, unless it has expired",
    # Clouds and hosting
    "AWS_ACCESS_KEY": AWS_IAM,
    "AWS_SECRET_ACCESS_KEY": AWS_IAM,
    "AWS_BEDROCK_KEY": "AWS console, Bedrock, API keys",
    "GOOGLE_API_KEY": "https://console.cloud.google.com/apis/credentials",
    "GOOGLE_OAUTH_SECRET": "https://console.cloud.google.com/apis/credentials",
    "GOOGLE_ACCESS_TOKEN": "it expires, mostly within an hour; revoke the login that it came from",
    "AZURE_CLIENT_SECRET": "Microsoft Entra, App registrations, the app's Certificates & secrets",
    "ALIBABA_KEY": "Alibaba Cloud's RAM console, the user's AccessKeys",
    "DIGITALOCEAN_TOKEN": "https://cloud.digitalocean.com/account/api/tokens",
    "HEROKU_KEY": "https://dashboard.heroku.com/account",
    "DATABRICKS_TOKEN": "the Databricks workspace's settings, Developer, Access tokens",
    "TERRAFORM_TOKEN": "https://app.terraform.io/app/settings/tokens",
    "PULUMI_TOKEN": "Pulumi Cloud, Access tokens",
    "TAILSCALE_KEY": "https://login.tailscale.com/admin/settings/keys",
    "FLY_TOKEN": "`fly tokens list`, then `fly tokens revoke`",
    "NETLIFY_TOKEN": "https://app.netlify.com/user/applications",
    "SUPABASE_KEY": "Supabase's dashboard: the project's API keys, or the account's access tokens",
    "PLANETSCALE_TOKEN": "PlanetScale's settings: service tokens, or the database's passwords",
    "VERCEL_TOKEN": "Vercel's account settings, Tokens",
    "CLOUDFLARE_TOKEN": "https://dash.cloudflare.com/profile/api-tokens, or the account's tokens",
    "CLOUDFLARE_ORIGIN_KEY": "https://dash.cloudflare.com/profile/api-tokens, Origin CA Key",
    "AWS_APPSYNC_KEY": "AWS console, AppSync, the API's settings",
    "OPENSHIFT_TOKEN": "`oc logout` with that token, or the cluster's OAuth access tokens",
    "MONGODB_ATLAS_KEY": "MongoDB Atlas, the service account's client secrets",
    # Stores of secrets
    "VAULT_TOKEN": "`vault token revoke`, on the Vault that issued it",
    "DOPPLER_TOKEN": "Doppler's dashboard: Tokens, or the config's Access tab",
    "ONEPASSWORD_TOKEN": "1Password, Developer, the service account",
    "ONEPASSWORD_KEY": "1Password's account page, Regenerate Secret Key",
    # Code and packages
    "GITHUB_TOKEN": "https://github.com/settings/tokens, or the app that it was issued to",
    "GITLAB_TOKEN": "GitLab's settings: the tokens of the user, project, group or runner",
    "NPM_TOKEN": "npmjs.com, Access Tokens, or `npm token revoke`",
    "PYPI_TOKEN": "PyPI's account settings, API tokens",
    "RUBYGEMS_KEY": "RubyGems' profile settings, API keys",
    "DOCKER_TOKEN": "Docker's account settings, Personal access tokens",
    "JFROG_TOKEN": "the JFrog platform: the user's profile, or Access Tokens",
    "SONAR_TOKEN": "SonarQube, My Account, Security",
    "DOCKER_LOGINS": "at each registry that this Docker config logs in to",
    "AZURE_DEVOPS_TOKEN": "Azure DevOps, User settings, Personal access tokens",
    "BITBUCKET_PASSWORD": "Bitbucket's personal settings, App passwords",
    "CIRCLECI_TOKEN": "CircleCI's user settings, Personal API Tokens",
    "BUILDKITE_TOKEN": "Buildkite's personal settings, API Access Tokens",
    "OCTOPUS_KEY": "Octopus Deploy, the user's profile, API keys",
    "HARNESS_KEY": "Harness: the API keys of the user or the service account",
    "NUGET_KEY": "NuGet's account, API Keys",
    "CRATES_TOKEN": "the account settings of crates.io, API Tokens",
    "CLOJARS_TOKEN": "Clojars' dashboard, Deploy tokens",
    "DEPENDENCY_TRACK_KEY": "Dependency-Track, Access Management, the team's API keys",
    "SOURCEGRAPH_TOKEN": "Sourcegraph's user settings, Access tokens",
    # Models
    "ANTHROPIC_KEY": "https://console.anthropic.com/settings/keys",
    "OPENROUTER_KEY": "https://openrouter.ai/settings/keys",
    "OPENAI_KEY": "https://platform.openai.com/api-keys, unless another provider issued it",
    "HUGGINGFACE_TOKEN": "Hugging Face's settings, Access Tokens",
    "PERPLEXITY_KEY": "Perplexity's settings, API keys",
    "GROQ_KEY": "https://console.groq.com/keys",
    "XAI_KEY": "xAI's console, API keys",
    "REPLICATE_TOKEN": "https://replicate.com/account/api-tokens",
    "LANGSMITH_KEY": "LangSmith's settings, API keys",
    "PINECONE_KEY": "Pinecone's console, the project's API keys",
    "FIREGUARD_KEY": "Fireraven's app, API keys; then run `fg-hooks configure`",
    "ELEVENLABS_KEY": "ElevenLabs' settings, API keys",
    "TAVILY_KEY": "Tavily's dashboard, API keys",
    "JINA_KEY": "Jina's dashboard, API keys",
    # Messages
    "SLACK_TOKEN": "https://api.slack.com/apps, the app's OAuth & Permissions",
    "SLACK_WEBHOOK": "https://api.slack.com/apps, the app's Incoming Webhooks",
    "DISCORD_WEBHOOK": "the Discord server's settings, Integrations, Webhooks",
    "TELEGRAM_TOKEN": "send /revoke to @BotFather in Telegram",
    "SENDGRID_KEY": "https://app.sendgrid.com/settings/api_keys",
    "BREVO_KEY": "Brevo's settings, SMTP & API",
    "RESEND_KEY": "https://resend.com/api-keys",
    "MAILCHIMP_KEY": "Mailchimp's account, Extras, API keys",
    "TWILIO_KEY": "Twilio's console, API keys & tokens",
    "MAILGUN_KEY": "Mailgun's account settings, API keys",
    "DISCORD_TOKEN": "https://discord.com/developers/applications, the app's Bot page",
    "TEAMS_WEBHOOK": "remove the webhook from its Teams channel, and add a new one",
    "META_TOKEN": "Meta for Developers: the app's secret, or the system user's tokens",
    "TWITTER_TOKEN": "X's developer portal, the app's Keys and tokens",
    "TWITCH_STREAM_KEY": "Twitch's Creator Dashboard, Settings, Stream",
    # Payments and shops
    "STRIPE_KEY": "https://dashboard.stripe.com/apikeys",
    "STRIPE_WEBHOOK_SECRET": "https://dashboard.stripe.com/webhooks, the endpoint's signing secret",
    "SQUARE_TOKEN": "Square's Developer Console, the application's credentials",
    "SHOPIFY_TOKEN": "Shopify's admin, the app's API credentials",
    "FLUTTERWAVE_KEY": "Flutterwave's dashboard, Settings, API keys",
    "EASYPOST_KEY": "EasyPost's account settings, API keys",
    "SHIPPO_TOKEN": "Shippo's settings, API",
    # Monitoring and teamwork
    "SENTRY_TOKEN": "Sentry's settings: the user's or the organization's tokens",
    "GRAFANA_TOKEN": "Grafana: Service accounts, or Grafana Cloud's Access policies",
    "NEW_RELIC_KEY": "https://one.newrelic.com/api-keys",
    "LINEAR_KEY": "Linear's settings, Security & access, Personal API keys",
    "NOTION_TOKEN": "Notion's settings, the integration's secret",
    "FIGMA_TOKEN": "Figma's settings, Security, Personal access tokens",
    "POSTMAN_KEY": "Postman's settings, API keys",
    "ATLASSIAN_TOKEN": "https://id.atlassian.com/manage-profile/security/api-tokens",
    "DYNATRACE_TOKEN": "the Dynatrace environment's Access tokens",
    "LAUNCHDARKLY_TOKEN": "LaunchDarkly's settings, Authorization",
    "PREFECT_KEY": "Prefect Cloud's account settings, API keys",
    "AIRTABLE_TOKEN": "https://airtable.com/create/tokens",
    # Customers, content and data
    "SALESFORCE_TOKEN": "Salesforce's Setup, Session Management: end the session",
    "HUBSPOT_TOKEN": "HubSpot's settings, the private app's access token",
    "SEGMENT_TOKEN": "Segment's workspace settings, Access Management, Tokens",
    "CONTENTFUL_TOKEN": "Contentful's account settings, CMA tokens",
    "ADOBE_SECRET": "Adobe Developer Console, the project's credentials",
    "TYPEFORM_TOKEN": "Typeform's account settings, Personal tokens",
    "README_KEY": "ReadMe's dashboard, the project's API keys",
    "FRAMEIO_TOKEN": "Frame.io's developer site, Tokens",
    "MAXMIND_KEY": "MaxMind's account, Manage License Keys",
    "ADAFRUIT_KEY": "Adafruit IO, My Key",
}


def where_to_rotate(kind: str, variable: str) -> str:
    """A value with no shape of its own may still be in a variable that names its provider."""
    if kind != "SECRET":
        return PLACES.get(kind, WHERE_ISSUED)
    words = variable.upper().split("_")
    named = [label for label in PLACES if set(words).issuperset(label.split("_"))]
    if not named and words[-1] in ("URL", "URI", "DSN"):
        return "change the password or token in this address, at the service that it names"
    return PLACES[max(named, key=lambda label: (label.count("_"), len(label)), default=kind)]

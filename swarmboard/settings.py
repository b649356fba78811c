"""Everything that an operator sets is an environment variable or in `swarmboard.toml`."""

import os
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from django.utils.csp import CSP

from swarmboard import databases
from swarmboard.data_folder import data_folder, secret_key
from swarmboard.hooks import HOOKS

# A wheel holds templates/ and static/ inside this package; a checkout, beside it.
_PACKAGE = Path(__file__).parent
ASSETS_DIR = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

DATA_DIR = data_folder()
SECRET_KEY = os.environ.get("SWARMBOARD_SECRET_KEY") or secret_key(DATA_DIR)
DEBUG = False

PUBLIC_URL = os.environ.get("SWARMBOARD_URL", "").rstrip("/")
_public = urlsplit(PUBLIC_URL)
if PUBLIC_URL and (_public.scheme not in ("http", "https") or not _public.hostname or _public.path):
    raise ImproperlyConfigured("SWARMBOARD_URL must look like https://boards.example.org, with no path.")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *filter(None, [_public.hostname])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
_https = _public.scheme == "https"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _https
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _https else None
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _https else 0

_database_url = os.environ.get("DATABASE_URL")
DATABASES = {"default": databases.postgresql(_database_url) if _database_url else databases.sqlite(DATA_DIR)}

CHANNEL_LAYERS = databases.wakeup_layers(os.environ.get("REDIS_URL"))

INSTALLED_APPS = [
    "swarmboard.accounts",
    "swarmboard.submissions",
    "runs.api",
    "runs.attribution",
    "runs.audit",
    "runs.experiments",
    "runs.export",
    "runs.goals",
    "runs.importers",
    "runs.replay",
    "runs.review",
    "runs.scans",
    "runs.search",
    "runs.sharing",
    "runs.starting",
    "runs.traces",
    "swarmboard",
    "runs",
    "boards",
    "axes",
    "swarmboard.operators.apps.OperatorAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_filters",
    "django_ox",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    *(["swarmboard.proxy.assume_https"] if _https else []),
    "django.middleware.security.SecurityMiddleware",
    "swarmboard.web.static_files.static_files",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "swarmboard.submissions.once.send_once",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "swarmboard.submissions.sign_in_first.SignInFirst",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

SWARMBOARD_HOOKS = HOOKS

ROOT_URLCONF = "swarmboard.urls"
# The New run form sends some 35 for each of up to 50 members.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 2500
ASGI_APPLICATION = "swarmboard.asgi.application"
LOGIN_URL = "/sign-in/"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = LOGIN_URL

# The first only throttles; the second checks the password.
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
AXES_FAILURE_LIMIT = "swarmboard.accounts.throttling.failure_limit"
AXES_CLIENT_IP_CALLABLE = "swarmboard.accounts.throttling.client_network"
# A failed attempt's form is stored, without these fields.
AXES_SENSITIVE_PARAMETERS = ["username", "ip_address", "old_password", "new_password1", "new_password2"]
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True

SILENCED_SYSTEM_CHECKS = [
    # The sign-in view answers lockouts itself, so no other request pays for the middleware of axes.
    "axes.W002",
    # HSTS for subdomains, and its preload list, would bind hosts that are not ours.
    "security.W005",
    "security.W021",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["swarmboard.submissions.marker"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

# Files are served from where they lie, so there is no collectstatic step.
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
SERVESTATIC_USE_FINDERS = True

SECURE_CSP = {
    "default-src": [CSP.SELF],
    "base-uri": [CSP.NONE],
    "object-src": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
}

REST_FRAMEWORK = {
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Swarmboard",
    "DESCRIPTION": "Send `Authorization: Bearer TOKEN`. `swarmboard token YOUR_NAME` prints a token.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "POSTPROCESSING_HOOKS": ["runs.api.schema.complete"],
}

TASKS = {
    "default": {
        "BACKEND": "django_ox.backend.OxBackend",
        "OPTIONS": {"MAX_ATTEMPTS": 10, "LOCK_TIMEOUT": 15, "BACKOFF_INITIAL": 1, "BACKOFF_MAX": 30},
    }
}

TIME_ZONE = "UTC"
USE_I18N = False

_log_level = os.environ.get("SWARMBOARD_LOG_LEVEL", "WARNING").upper()
if _log_level not in ("INFO", "WARNING", "ERROR"):
    raise ImproperlyConfigured("SWARMBOARD_LOG_LEVEL must be INFO, WARNING or ERROR.")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": _log_level},
    "loggers": {"django": {"level": _log_level}, "django.request": {"level": "ERROR"}},
}

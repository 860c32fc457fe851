from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, LogoutView
from django.db import DatabaseError, connection
from django.http import HttpRequest, JsonResponse
from django.urls import URLPattern, path

from webapp.accounts import views as accounts
from webapp.api import api
from webapp.catalog import views as catalog
from webapp.runs import views as runs


@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    try:
        connection.ensure_connection()
    except DatabaseError:
        return JsonResponse({"status": "the database is unreachable"}, status=503)
    return JsonResponse({"status": "ok"})


api_urls = api.urls
for api_pattern in api_urls[0]:
    if isinstance(api_pattern, URLPattern):
        login_not_required(api_pattern.callback)  # the API checks for itself, and answers 401 instead of redirecting

urlpatterns = [
    path("", catalog.task_list, name="tasks"),
    path("tasks/new", catalog.edit_task, name="new-task"),
    path("tasks/preview", catalog.preview_task, name="preview-task"),
    path("tasks/upload", catalog.upload_task, name="upload-task"),
    path("tasks/<int:task_id>", runs.task_page, name="task"),
    path("tasks/<int:task_id>/edit", catalog.edit_task, name="edit-task"),
    path("tasks/<int:task_id>/download", catalog.download_task, name="download-task"),
    path("pipelines", runs.pipeline_list, name="pipelines"),
    path("pipelines/<int:pipeline_id>", runs.pipeline_page, name="pipeline"),
    path("pipelines/<int:pipeline_id>/cancel", runs.cancel_pipeline, name="cancel-pipeline"),
    path("runs", runs.run_list, name="runs"),
    path("runs/<int:run_id>", runs.run_page, name="run"),
    path("runs/<int:run_id>/log", runs.run_log, name="run-log"),
    path("runs/<int:run_id>/cancel", runs.cancel_run, name="cancel-run"),
    path("sign-in", LoginView.as_view(template_name="accounts/sign_in.html"), name="sign-in"),
    path("sign-in/<str:secret>", accounts.sign_in_by_link, name="sign-in-link"),
    path("sign-out", LogoutView.as_view(), name="sign-out"),
    path("account", accounts.account, name="account"),
    path("account/tokens/<int:token_id>/revoke", accounts.revoke_token, name="revoke-token"),
    path("api/", api_urls),
    path("healthz", health),
]

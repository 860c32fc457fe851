from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, LogoutView
from django.db import DatabaseError, connection
from django.http import HttpRequest, JsonResponse
from django.urls import URLPattern, path

from webapp.accounts import views as accounts
from webapp.accounts.forms import SignInForm
from webapp.accounts.http import any_role
from webapp.api import api
from webapp.catalog import views as catalog
from webapp.compare import views as compare
from webapp.console import urls as console
from webapp.launch import views as launch
from webapp.refusals import bad_request
from webapp.runs import views as runs
from webapp.runs.services import ACTIONS, CONTROLLED
from webapp.shapes import urls as shapes
from webapp.studies import urls as studies
from webapp.tools import urls as tools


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

handler400 = bad_request
urlpatterns = [
    path("", catalog.task_list, name="tasks"),
    path("tasks/new", catalog.edit_task, name="new-task"),
    path("tasks/preview", catalog.preview, {"noun": "task"}, name="preview-task"),
    path("tasks/upload", catalog.upload_task, name="upload-task"),
    path("tasks/<int:task_id>", launch.task_page, name="task"),
    path("tasks/<int:task_id>/edit", catalog.edit_task, name="edit-task"),
    path("tasks/<int:task_id>/download", catalog.download_task, name="download-task"),
    path("tasks/<int:task_id>/duplicate", catalog.duplicate_task, name="duplicate-task"),
    path("tasks/<int:task_id>/archive", catalog.archive_task, name="archive-task"),
    path("tasks/<int:task_id>/feasibility", catalog.task_feasibility, name="task-feasibility"),
    path("tasks/<int:task_id>/launch", launch.launch_page, name="launch"),
    path("objects", catalog.object_list, name="objects"),
    path("objects/new", catalog.edit_object, name="new-object"),
    path("objects/preview", catalog.preview, {"noun": "object"}, name="preview-object"),
    path("objects/import", catalog.import_objects, name="import-objects"),
    path("objects/<int:object_id>", catalog.edit_object, name="edit-object"),
    path("objects/<int:object_id>/task", catalog.edit_task, name="task-of-object"),
    path("objects/<int:object_id>/duplicate", catalog.duplicate_object, name="duplicate-object"),
    path("objects/<int:object_id>/archive", catalog.archive_object, name="archive-object"),
    path("pipelines", runs.pipeline_list, name="pipelines"),
    path("pipelines/<int:pipeline_id>", runs.pipeline_page, name="pipeline"),
    path("sweeps/<int:sweep_id>", runs.sweep_page, name="sweep"),
    path("runs", compare.run_list, name="runs"),
    path("runs/import", runs.import_runs, name="import-runs"),
    path("runs/<int:run_id>", runs.run_page, name="run"),
    path("runs/<int:run_id>/log", runs.run_log, name="run-log"),
    path("runs/<int:run_id>/notes", runs.annotate_run, name="annotate-run"),
    path("runs/<int:run_id>/delete", runs.delete_run, name="delete-run"),
    *(
        path(f"{noun}s/<int:item_id>/{action}", runs.control, {"model": model, "action": action}, f"{action}-{noun}")
        for noun, model in CONTROLLED.items()
        for action in ACTIONS
    ),
    *console.urlpatterns,
    *shapes.urlpatterns,
    *studies.urlpatterns,
    *tools.urlpatterns,
    path("compare", compare.compare_page, name="compare"),
    path("queue", runs.queue_page, name="queue"),
    path("team", accounts.team_page, name="team"),
    path("team/<int:user_id>", accounts.change_member, name="change-member"),
    path("team/invitations/<int:invitation_id>/revoke", accounts.revoke_invitation, name="revoke-invitation"),
    path("join/<str:secret>", accounts.join, name="join"),
    path("sign-in", LoginView.as_view(template_name="accounts/sign_in.html", form_class=SignInForm), name="sign-in"),
    path("sign-in/<str:secret>", accounts.sign_in_by_link, name="sign-in-link"),
    path("sign-out", any_role(LogoutView.as_view()), name="sign-out"),
    path("account", accounts.account, name="account"),
    path("account/tokens/<int:token_id>/revoke", accounts.revoke_token, name="revoke-token"),
    path("api/", api_urls),
    path("healthz", health),
]

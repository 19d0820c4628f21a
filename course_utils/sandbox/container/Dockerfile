# image.py puts the FROM line above this.
USER 0:0

# Students' code runs as users who own nothing, so nothing may be left that everybody can write.
COPY requirements.txt /opt/course/
RUN umask 022 && python3 -m venv /opt/course \
    && /opt/course/bin/python -m pip install --no-cache-dir --disable-pip-version-check -r /opt/course/requirements.txt \
    && for site in /opt/course/lib/python3*/site-packages; do echo /opt/course/lib/own > "$site/own.pth"; done \
    && find / -xdev ! -type l -perm -o+w -exec chmod o-w {} +

# Last, so that a new release of the grader does not install the packages again.
COPY own /opt/course/lib/own
RUN /opt/course/bin/python -m compileall -q /opt/course/lib/own && chmod -R u=rwX,go=rX /opt/course/lib/own

WORKDIR /
ENTRYPOINT ["/opt/course/bin/python", "-I", "-X", "utf8", "-m", "course_utils.sandbox.container.agent"]
CMD []

"""A local Apache Kafka for development, tests and benchmarks: one KRaft node on loopback."""

import base64
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

import click
import platformdirs
from filelock import FileLock
from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed

KAFKA_VERSION = "4.4.0"
HOST = "127.0.0.1"
START_SECONDS = 180
STOP_SECONDS = 30

_READY = b"Kafka Server started"
_JVM_OPTIONS = ("-Xms64m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
_COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
_POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>skillstream</groupId><artifactId>broker</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId>
      <version>{KAFKA_VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka-tools</artifactId>
      <version>{KAFKA_VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
"""
_SINGLE_NODE = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "LOCAL",
    "group.initial.rebalance.delay.ms": "0",
    "group.min.session.timeout.ms": "1000",
    "offsets.topic.num.partitions": "1",
    "offsets.topic.replication.factor": "1",
    "transaction.state.log.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "share.coordinator.state.topic.replication.factor": "1",
    "share.coordinator.state.topic.min.isr": "1",
    "log.cleaner.dedupe.buffer.size": str(8 * 2**20),
    # After a kill, the node must outwait its own earlier session before it may register again.
    "broker.heartbeat.interval.ms": "500",
    "broker.session.timeout.ms": "4000",
}


class BrokerUnavailable(click.ClickException):
    """The broker cannot run until the user does what the message says."""


def free_port() -> int:
    """It is left in TIME_WAIT: for a minute a server can name it, and nobody else is given it."""
    with socket.create_server((HOST, 0)) as listener:
        port = int(listener.getsockname()[1])
        with socket.create_connection((HOST, port)):
            listener.accept()[0].close()
    return port


class Broker:
    """One Kafka node that keeps its topics, settings and log under `data_dir`.

    `listeners` maps further security protocols (`SSL`, `SASL_SSL`, `SASL_PLAINTEXT`) to loopback
    ports, beside the plain listener at `bootstrap`. `properties` override any server setting.
    """

    def __init__(
        self,
        data_dir: Path,
        port: int | None = None,
        *,
        listeners: Mapping[str, int] | None = None,
        properties: Mapping[str, str] | None = None,
    ) -> None:
        self.data_dir = data_dir.resolve()
        self.port = port or free_port()
        self.log = self.data_dir / "broker.log"
        self._listeners = dict(listeners or {})
        self._properties = dict(properties or {})
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def bootstrap(self) -> str:
        return f"{HOST}:{self.port}"

    @property
    def classpath(self) -> str:
        """The broker's jars and Kafka's command-line tools, fetched on first use."""
        return str(_jars() / "*")

    def java(self, main_class: str, *arguments: str) -> list[str]:
        """The command line for one of Kafka's programs, such as its console producer."""
        java = _program("java", "Java 17 or newer")
        return [java, *_JVM_OPTIONS, "-cp", self.classpath, main_class, *arguments]

    def start(self) -> None:
        """Return once the broker serves clients. Topics from an earlier start are kept."""
        if self._process:
            return
        settings = self._write_settings()
        if not (self.data_dir / "topics" / "meta.properties").exists():
            self._format(settings)
        with self.log.open("wb") as log:
            command = self.java("kafka.Kafka", str(settings))
            self._process = subprocess.Popen(command, stdout=log, stderr=log)
        try:
            self._await_ready(self._process)
        except BaseException:
            self.kill()
            raise

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(STOP_SECONDS)
        self.kill()

    def kill(self) -> None:
        """End the broker as a crash would."""
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None

    def restart(self) -> None:
        self.stop()
        self.start()

    def wait(self) -> None:
        """Block for as long as the broker runs."""
        if self._process:
            self._process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _write_settings(self) -> Path:
        controller = f"{HOST}:{free_port()}"
        ports = {"LOCAL": self.port, **self._listeners}
        addresses = ",".join(f"{name}://{HOST}:{port}" for name, port in ports.items())
        protocols = ["LOCAL:PLAINTEXT", "CONTROLLER:PLAINTEXT"]
        protocols += [f"{name}:{name}" for name in self._listeners]
        settings = {
            **_SINGLE_NODE,
            "log.dirs": (self.data_dir / "topics").as_posix(),
            "controller.quorum.voters": f"1@{controller}",
            "listeners": f"{addresses},CONTROLLER://{controller}",
            "advertised.listeners": addresses,
            "listener.security.protocol.map": ",".join(protocols),
            **self._properties,
        }
        self.data_dir.mkdir(parents=True, exist_ok=True)
        path = self.data_dir / "server.properties"
        path.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        return path

    def _format(self, settings: Path) -> None:
        cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        arguments = ("format", f"--cluster-id={cluster_id}", f"--config={settings}")
        command = self.java("kafka.tools.StorageTool", *arguments)
        _run(command, self.log, "Kafka could not format its folder (it needs Java 17 or newer)")

    def _await_ready(self, process: subprocess.Popen[bytes]) -> None:
        Retrying(
            retry=retry_if_result(bool),
            wait=wait_fixed(0.1),
            stop=stop_after_delay(START_SECONDS),
            retry_error_callback=lambda _: None,
        )(lambda: process.poll() is None and _READY not in self.log.read_bytes())
        log = self.log.read_bytes()
        if b"Address already in use" in log:
            raise BrokerUnavailable(f"A port for Kafka at {self.bootstrap} is taken: use another.")
        if _READY not in log:
            raise BrokerUnavailable(f"Kafka did not start: see {self.log}")


def _program(name: str, package: str) -> str:
    if path := shutil.which(name):
        return path
    raise BrokerUnavailable(f"A local Kafka needs `{name}` on the PATH: install {package}.")


def _run(command: list[str], log: Path, failure: str) -> None:
    with log.open("wb") as output:
        if subprocess.run(command, stdout=output, stderr=output).returncode:
            raise BrokerUnavailable(f"{failure}: see {log}")


def _jars() -> Path:
    cache = platformdirs.user_cache_path("skillstream", ensure_exists=True)
    jars = cache / f"kafka-{KAFKA_VERSION}"
    with FileLock(cache / "kafka.lock"):
        if not jars.exists():
            _fetch_jars(jars)
    return jars


def _fetch_jars(jars: Path) -> None:
    maven = _program("mvn", "Apache Maven")
    with tempfile.TemporaryDirectory(dir=jars.parent) as scratch:
        pom, staged = Path(scratch, "pom.xml"), Path(scratch, "jars")
        pom.write_text(_POM)
        command = [maven, "-B", "-f", str(pom), _COPY_JARS, f"-DoutputDirectory={staged}"]
        _run(command, jars.parent / "maven.log", "Maven could not fetch Kafka")
        staged.rename(jars)


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=9092, show_default=True)
@click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=platformdirs.user_data_path("skillstream-kafka"),
    show_default=True,
    help="Where topics are kept between runs.",
)
def main(port: int, data_dir: Path) -> None:
    """Run a local Apache Kafka on loopback until interrupted."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    click.echo(f"Starting Kafka {KAFKA_VERSION} (the first run fetches it with Maven)...")
    with suppress(KeyboardInterrupt), Broker(data_dir, port) as broker:
        click.echo(f"Ready: SKILLSTREAM_KAFKA={broker.bootstrap}\nLog: {broker.log}")
        broker.wait()
        raise BrokerUnavailable(f"Kafka stopped by itself: see {broker.log}")


if __name__ == "__main__":
    main()

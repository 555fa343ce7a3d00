<client_state>
<host_info><domain_name>garage</domain_name><p_ncpus>4</p_ncpus><coprocs><coproc_cuda><count>1</count><name>GeForce GTX 660</name></coproc_cuda></coprocs></host_info>
<time_stats><client_start_time>1767225600.0</client_start_time></time_stats>
<project><master_url>https://einsteinathome.org/</master_url><project_name>Einstein@Home</project_name>
<user_name>A & B <b></user_name><hostid>77</hostid><authenticator>0123456789abcdef0123456789abcdef</authenticator></project>
<app><name>einsteinbinary_BRP6</name><user_friendly_name>Pulsars & more</user_friendly_name></app>
<app_version><app_name>einsteinbinary_BRP6</app_name><version_num>152</version_num><plan_class>cuda32</plan_class>
<cmdline>-a <1 && -b</cmdline><coproc><type>NVIDIA</type><count>0.5</count></coproc></app_version>
<workunit><name>a_1</name><app_name>einsteinbinary_BRP6</app_name></workunit>
<result><name>a_1_0</name><final_cpu_time>50</final_cpu_time><final_elapsed_time>1000</final_elapsed_time>
<exit_status>0</exit_status><state>5</state><version_num>152</version_num><plan_class>cuda32</plan_class>
<stderr_out><![CDATA[<stderr_txt>Error: &#194;&#176;</stderr_txt>]]></stderr_out>
<completed_time>1767230600.0</completed_time><wu_name>a_1</wu_name></result><workunit><name>a_2</name><app_name>einsteinbinary_BRP6</app_name></workunit>
<result><name>a_2_0</name><final_cpu_time>50</final_cpu_time><final_elapsed_time>5</final_elapsed_time>
<exit_status>197</exit_status><state>3</state><version_num>152</version_num><plan_class>cuda32</plan_class>
<stderr_out></stderr_out>
<completed_time>1767230600.0</completed_time><wu_name>a_2</wu_name></result>
</client_state>
